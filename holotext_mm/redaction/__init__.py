"""Redaction: pattern matching, inpainting and output encoding."""
