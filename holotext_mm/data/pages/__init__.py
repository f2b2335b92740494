"""PDF pages, web pages and charts from real rendering engines, with exact labels.

See docs/pages.md.
"""
