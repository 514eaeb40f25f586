"""Reads the words of a PDF's text layer, with their positions."""

import ctypes
import math
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from ...config import limits
from ...config.errors import PageError

_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe
_MAX_LETTER_GAP = 0.25  # of the character's height
_MIN_BOLD_WEIGHT = 600
_ANGLE_SAMPLE_COUNT = 20
_SOFT_HYPHEN_CODES = (0x02, 0xFFFE)  # how PDFium marks a hyphen at the end of a line


class Word(NamedTuple):
    """Coordinates are in points, upright, and grow to the right and downwards."""

    text: str
    left: float
    right: float
    middle: float
    height: float
    is_bold: bool


class PdfText(NamedTuple):
    title: str
    pages: list[list[Word]]


def read_pdf_text(source: bytes) -> PdfText:
    """Raise PageError if `source` is encrypted, damaged, scanned, or over one of the limits."""
    if len(source) > limits.MAX_PDF_BYTES:
        raise PageError(f"the PDF is larger than the limit of {limits.MAX_PDF_BYTES // limits.MB} MB")
    try:
        with _PDFIUM_LOCK, closing(pypdfium2.PdfDocument(source)) as document:
            text = PdfText(document.get_metadata_value("Title"), list(_iter_pages(document)))
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise PageError("the PDF is encrypted; save a copy without a password") from error
        raise PageError("the PDF is damaged and cannot be read") from error
    if not any(text.pages):
        raise PageError("the PDF has no text layer, so it is probably scanned; run OCR on it first")
    return text


def _iter_pages(document: pypdfium2.PdfDocument) -> Iterator[list[Word]]:
    if len(document) > limits.MAX_PDF_PAGES:
        raise PageError(f"the PDF has {len(document):,} pages, more than the limit of {limits.MAX_PDF_PAGES:,}")
    character_count = 0
    for page in document:
        with closing(page), closing(page.get_textpage()) as text_page:
            character_count += text_page.count_chars()
            if character_count > limits.MAX_PDF_CHARACTERS:
                raise PageError(f"the PDF has more than the limit of {limits.MAX_PDF_CHARACTERS:,} characters")
            yield list(_iter_words(text_page))


def _iter_words(text_page: pypdfium2.PdfTextPage) -> Iterator[Word]:
    """A word ends at white space, or where the next character is not adjacent."""
    handle, box = text_page.raw, pdfium.FS_RECTF()
    quarter_turns = _count_quarter_turns(text_page)
    word: Word | None = None
    for index in range(text_page.count_chars()):
        code = pdfium.FPDFText_GetUnicode(handle, index)
        character = "-" if code in _SOFT_HYPHEN_CODES else chr(min(code, 0x10FFFF))
        if (
            not character.isprintable()
            or character.isspace()
            or not pdfium.FPDFText_GetLooseCharBox(handle, index, box)
        ):
            if word:
                yield word
            word = None
            continue
        left, right, top, bottom = box.left, box.right, -box.top, -box.bottom
        for _ in range(quarter_turns):
            left, right, top, bottom = top, bottom, -right, -left
        middle, height = (top + bottom) / 2, max(bottom - top, 1.0)
        if (
            word
            and left >= word.left
            and left - word.right <= _MAX_LETTER_GAP * height
            and abs(middle - word.middle) < height / 2
        ):
            word = Word(word.text + character, word.left, max(right, word.right), *word[3:])
            continue
        if word:
            yield word
        word = Word(character, left, right, middle, height, _is_bold(text_page, index))
    if word:
        yield word


def _count_quarter_turns(text_page: pypdfium2.PdfTextPage) -> int:
    """By how many clockwise right angles most of the text is turned. Wide timetables are often set sideways."""
    count = text_page.count_chars()
    angles = (
        pdfium.FPDFText_GetCharAngle(text_page.raw, index)
        for index in range(0, count, count // _ANGLE_SAMPLE_COUNT + 1)
    )
    turns = Counter(round(angle / (math.pi / 2)) % 4 for angle in angles if angle >= 0)
    return max(turns, key=turns.__getitem__, default=0)


def _is_bold(text_page: pypdfium2.PdfTextPage, index: int) -> bool:
    font_name = ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetFontInfo(text_page.raw, index, font_name, len(font_name), None)
    return b"bold" in font_name.value.lower() or pdfium.FPDFText_GetFontWeight(text_page.raw, index) >= _MIN_BOLD_WEIGHT
