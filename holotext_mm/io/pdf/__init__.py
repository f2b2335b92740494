"""PDF input through PDFium. Import these modules lazily, because PDFium loads slowly.

Except for `document.PdfReader`, everything here must be called with `pdfs.LOCK` held.
"""
