"""Converts a PDF's text layer to HTML with headings, paragraphs, tables and columns in reading order."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from .pdf_text import Word, read_pdf_text

# Distances are in multiples of the text height.
_MAX_WORD_GAP = 0.7
_MAX_LINE_SPACING = 1.55
_MAX_ROW_SPACING = 3.5
_MIN_HEADING_SIZE, _MIN_MAIN_HEADING_SIZE = 1.15, 1.6
_MIN_FULL_ROW_RATIO = 0.6
_MIN_UNIFORM_RATIO = 0.75
_MIN_TABLE_ROWS = 2
_TIME_CELL = re.compile(r"\d\d?[:.]\d\d[a-z*]?")
_DIGIT = re.compile(r"\d")

type _Interval = tuple[float, float]


class _Segment(NamedTuple):
    """Words on one line that no wide gap separates."""

    words: list[Word]

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


class _Line(NamedTuple):
    segments: list[_Segment]
    middle: float
    height: float


def convert_pdf_to_html(source: bytes) -> str:
    """Raise PageError for a PDF whose text cannot be read."""
    title, pages = read_pdf_text(source)
    body_height = median(word.height for words in pages for word in words)
    sections = ("".join(_iter_blocks(_group_lines(words), body_height)) for words in pages)
    body = "".join(f"<section>{section}</section>" for section in sections)
    return f"<html><head><title>{escape(title)}</title></head><body>{body}</body></html>"


def _group_lines(words: Sequence[Word]) -> list[_Line]:
    rows: list[list[Word]] = []
    for word in sorted(words, key=lambda each: each.middle):
        if not rows or word.middle - rows[-1][0].middle > 0.4 * min(word.height, rows[-1][0].height):
            rows.append([])
        rows[-1].append(word)
    return [_Line(_split_segments(row), row[0].middle, median(word.height for word in row)) for row in rows]


def _split_segments(words: list[Word]) -> list[_Segment]:
    """The columns of a dense timetable are only a space apart, so two adjacent times are two segments."""
    words = sorted(words, key=lambda word: word.left)
    segments = [_Segment(words[:1])]
    for previous, word in pairwise(words):
        if word.text == previous.text and word.left < (previous.left + previous.right) / 2:
            continue  # printed twice, to look bold
        are_times = _TIME_CELL.fullmatch(previous.text) and _TIME_CELL.fullmatch(word.text)
        if are_times or word.left - previous.right > _MAX_WORD_GAP * min(word.height, previous.height):
            segments.append(_Segment([]))
        segments[-1].words.append(word)
    return segments


def _iter_blocks(lines: Sequence[_Line], body_height: float) -> Iterator[str]:
    for band in _split_bands(lines, body_height):
        columns = _find_columns(band)
        if len(columns) == 1:
            yield from _iter_paragraphs(band, body_height)
        elif _is_table(band, columns):
            yield _format_table(band, columns)
        else:
            for index in range(len(columns)):
                yield f"<div>{''.join(_iter_paragraphs(_select_column(band, columns, index), body_height))}</div>"


def _split_bands(lines: Sequence[_Line], body_height: float) -> Iterator[list[_Line]]:
    """Yield alternating runs of plain lines and of lines in columns. A line with one segment may belong to either."""
    band: list[_Line] = []
    has_columns = False
    for index, line in enumerate(lines):
        is_split = len(line.segments) > 1
        is_near = bool(band) and line.middle - band[-1].middle <= _MAX_ROW_SPACING * line.height
        if has_columns:
            is_adjacent = line.middle - band[-1].middle <= _MAX_LINE_SPACING * 1.3 * line.height
            is_followed = any(len(each.segments) > 1 for each in lines[index + 1 : index + 3])
            is_inner = (
                is_adjacent
                and line.height < _MIN_HEADING_SIZE * body_height
                and (is_followed or _fits_column(line, band))
            )
            continues = is_near and (is_split or is_inner)
        else:
            continues = not is_split
        if band and not continues:
            yield band
            band = []
        has_columns = is_split if not band else has_columns
        band.append(line)
    if band:
        yield band


def _fits_column(line: _Line, band: Sequence[_Line]) -> bool:
    """Whether the only segment of `line` lies within one column of the last split line of `band`."""
    segment = line.segments[0]
    above = next(each for each in reversed(band) if len(each.segments) > 1)
    return sum(each.left < segment.right and segment.left < each.right for each in above.segments) == 1


def _find_columns(band: Sequence[_Line]) -> list[_Interval]:
    """The union of the segments of the fullest lines. A header that spans columns has few segments and is left out."""
    max_count = max(len(line.segments) for line in band)
    if max_count == 1:
        return [(0.0, 0.0)]
    full_lines = (line for line in band if len(line.segments) >= max(2, _MIN_FULL_ROW_RATIO * max_count))
    columns: list[_Interval] = []
    for line in sorted(full_lines, key=lambda each: -len(each.segments)):
        for segment in line.segments:
            overlapping = [column for column in columns if column[0] < segment.right and segment.left < column[1]]
            if not overlapping:
                columns.append((segment.left, segment.right))
            elif len(overlapping) == 1:
                columns[columns.index(overlapping[0])] = (
                    min(overlapping[0][0], segment.left),
                    max(overlapping[0][1], segment.right),
                )
    return sorted(columns)


def _find_column_range(segment: _Segment, columns: Sequence[_Interval]) -> range:
    """The indices of the columns that `segment` overlaps, or else of the nearest one."""
    overlaps = [min(right, segment.right) - max(left, segment.left) for left, right in columns]
    indices = [index for index, overlap in enumerate(overlaps) if overlap > 0] or [overlaps.index(max(overlaps))]
    return range(indices[0], indices[-1] + 1)


def _select_column(band: Sequence[_Line], columns: Sequence[_Interval], index: int) -> list[_Line]:
    lines = []
    for line in band:
        if segments := [each for each in line.segments if _find_column_range(each, columns).start == index]:
            lines.append(_Line(segments, line.middle, segments[0].words[0].height))
    return lines


def _is_table(band: Sequence[_Line], columns: Sequence[_Interval]) -> bool:
    """In a table, some column has numbers of one shape throughout. Columns of text mix names, streets and phones."""
    shapes: list[Counter[tuple[bool, ...]]] = [Counter() for _ in columns]
    for line in band[len(band) > _MIN_TABLE_ROWS :]:  # the first line may be a header
        for segment in line.segments:
            text = segment.text
            if any(map(str.isalnum, text)):
                shape = (
                    bool(_DIGIT.search(text)),
                    text[0].isdigit(),
                    sum(map(str.isdigit, text)) > sum(map(str.isalpha, text)),
                )
                shapes[_find_column_range(segment, columns).start][shape] += 1
    for counts in filter(None, shapes):
        (has_digit, *_), count = counts.most_common(1)[0]
        if has_digit and count >= max(min(len(band) - 1, _MIN_TABLE_ROWS), _MIN_UNIFORM_RATIO * counts.total()):
            return True
    return False


def _format_table(band: Sequence[_Line], columns: Sequence[_Interval]) -> str:
    rows: list[dict[int, tuple[str, int]]] = []
    for line in band:
        cells: dict[int, tuple[str, int]] = {}
        for segment in line.segments:
            indices = _find_column_range(segment, columns)
            earlier = f"{cells[indices.start][0]} " if indices.start in cells else ""
            cells[indices.start] = earlier + _format_words(segment.words), len(indices)
        is_wrapped = (
            0 not in cells
            and 2 * len(cells) <= len(columns)
            and not any(_TIME_CELL.match(each.text) for each in line.segments)
        )
        if is_wrapped and rows and cells.keys() <= rows[-1].keys():
            rows[-1] |= {
                index: (f"{rows[-1][index][0]}<br>{html}", rows[-1][index][1]) for index, (html, _) in cells.items()
            }
        else:
            rows.append(cells)
    return f"<table>{''.join(_format_row(cells, len(columns)) for cells in rows)}</table>"


def _format_row(cells: dict[int, tuple[str, int]], column_count: int) -> str:
    """`cells` maps a column index to the cell's HTML and the number of columns that it overlaps."""
    parts, index = [], 0
    while index < column_count:
        html, width = cells.get(index, ("", 1))
        width = min(width, next((later - index for later in range(index + 1, index + width) if later in cells), width))
        parts.append(f'<td colspan="{width}">{html}</td>' if width > 1 else f"<td>{html}</td>")
        index += width
    return f"<tr>{''.join(parts)}</tr>"


def _iter_paragraphs(lines: Sequence[_Line], body_height: float) -> Iterator[str]:
    """A larger line spacing or another text size starts a new block. Large text is a heading."""
    spacings = [line.middle - previous.middle for previous, line in pairwise(lines)]
    usual_spacing = min(max(min(spacings, default=0.0), body_height), _MAX_LINE_SPACING * body_height)
    blocks: list[tuple[str, list[str]]] = []
    for line, spacing in zip(lines, [0.0, *spacings], strict=False):
        size = line.height / body_height
        tag = "h1" if size >= _MIN_MAIN_HEADING_SIZE else "h2" if size >= _MIN_HEADING_SIZE else "p"
        if not blocks or tag != blocks[-1][0] or spacing > 1.25 * usual_spacing * max(size, 1.0):
            blocks.append((tag, []))
        blocks[-1][1].append(_format_words([word for segment in line.segments for word in segment.words]))
    for tag, texts in blocks:
        yield f"<{tag}>{('<br>' if tag == 'p' else ' ').join(texts)}</{tag}>"


def _format_words(words: Sequence[Word]) -> str:
    runs = (
        (is_bold, escape(" ".join(word.text for word in run)))
        for is_bold, run in groupby(words, lambda word: word.is_bold)
    )
    return " ".join(f"<b>{text}</b>" if is_bold else text for is_bold, text in runs)
