"""Conversion of a user's annotations or PDFs into a dataset directory."""
