"""Documents from PDF, page by page, with PDFium."""

import threading
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from heritrix_py.extract.document import Document
from heritrix_py.extract.documents.assembly import Assembly, Refusal, check_length
from heritrix_py.extract.documents.typesetting import restore_words

MAX_PAGES = 100_000

_ONE_AT_A_TIME = threading.Lock()
"""PDFium is not thread-safe, even across documents."""


def read_pdf(body: bytes, url: str) -> Document:
    """The text layer. A file that only forbids copying or printing opens without a password, and is read."""
    with _ONE_AT_A_TIME, closing(_open(body)) as pdf:
        if len(pdf) > MAX_PAGES:
            raise Refusal(f"it has more than the limit of {MAX_PAGES:,} pages")
        title = _title(pdf)
        pages, length, scanned, damaged = [], 0, 0, 0
        for number in range(len(pdf)):
            try:
                text, is_picture = _read_page(pdf, number)
            except pdfium.PdfiumError:
                text, is_picture = "", False
                damaged += 1
            pages.append(text)
            scanned += is_picture
            length += len(text)
            check_length(length)
    if not length:
        if scanned:
            raise Refusal("it is an image-only PDF, which needs OCR")
        raise Refusal("it is a damaged PDF" if damaged else "it has no visible text")
    assembly = Assembly(url)
    for text in restore_words(pages):
        assembly.start_page()
        assembly.add(text)
    gaps = [
        f"{count:,} of its {len(pages):,} pages {'is' if count == 1 else 'are'} {what}"
        for count, what in ((scanned, "image-only"), (damaged, "damaged"))
        if count
    ]
    return assembly.document(title, omitted=" and ".join(gaps) or None)


def _open(body: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(body)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Refusal("it is an encrypted PDF, which needs a password") from None
        raise Refusal("it is a damaged PDF") from None


def _title(pdf: pdfium.PdfDocument) -> str:
    try:
        title = str(pdf.get_metadata_value("Title"))
    except UnicodeError:
        return ""
    return "" if title.strip().lower() == "untitled" else title


def _read_page(pdf: pdfium.PdfDocument, number: int) -> tuple[str, bool]:
    """A page's text, and whether it has drawings or pictures instead."""
    with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
        text = layer.get_text_range().strip()
        return text, not text and any(shape.type != raw.FPDF_PAGEOBJ_TEXT for shape in page.get_objects())
