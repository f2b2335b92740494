"""Minimal PDF files with embedded text."""

from pathlib import Path

# The standard security handler, with digests that the empty password does not match.
ENCRYPTION_TRAILER = (
    f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
)


def write_pdf(path, *page_texts, trailer=""):
    """Write a PDF with one page of 144 by 72 points per text. `trailer` extends the trailer."""
    page_references = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(page_texts)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{page_references}]/Count {len(page_texts)}>>",
    ]
    for text in page_texts:
        content = f"BT /F 14 Tf 10 30 Td ({text}) Tj ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 144 72]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
            f"<</Length {len(content)}>>stream\n{content}\nendstream",
        ]
    body = "%PDF-1.4\n"
    xref_table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, pdf_object in enumerate(objects, 1):
        xref_table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{pdf_object}\nendobj\n"
    end = f"trailer<</Root 1 0 R/Size {len(objects) + 1}{trailer}>>\nstartxref\n{len(body)}\n%%EOF"
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes((body + xref_table + end).encode())
