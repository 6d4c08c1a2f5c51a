"""CSV, TSV and xlsx files as people save them, read as rows of text; and CSV that is safe to open."""

from __future__ import annotations

import csv
import io
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, time
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any

from robustlp.errors import InvalidInput, TooLarge, UnknownName, suggestion
from robustlp.model.numerals import read_numbers

MAX_BYTES = 100_000_000
MAX_CELLS = 20_000_000

FilePath = str | os.PathLike[str]
Row = tuple[str, ...]

_SEPARATORS = "\t;,|"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_GUARDED_STARTS = tuple("'" + start for start in _FORMULA_STARTS)


@dataclass(frozen=True)
class Sheet:
    """Rows of equal length, with `rows[i]` from line `lines[i]`. No row or column is wholly empty.

    `point` says that the file's kind settles `1.234` as a little more than one.
    """

    name: str
    rows: Sequence[Row]
    lines: Sequence[int]
    point: bool = True

    def where(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"

    def numbers(self, columns: Sequence[int], start: int = 1, exact: bool = True) -> list[Any]:
        """The cells of `columns` from row `start` on, row by row: ints and Decimals, or else floats."""

        def where(cell: int) -> str:
            row, k = divmod(cell, len(columns))
            return self.where(start + row) + (f", column {self.rows[0][columns[k]]!r}" if start else "")

        texts = [row[column] for row in self.rows[start:] for column in columns]
        return read_numbers(texts, where, self.point, exact)


def read_sheet(path: FilePath, titles: bool = True) -> Sheet:
    """A UTF-8 text file, or a workbook's only sheet, or the sheet that `book.xlsx:Sheet` names.

    With `titles`, lines of text above the header are left out.
    """
    name = os.fspath(path)
    book = re.fullmatch(r"(.*\.xls[xm])(?::(.+))?", name, re.IGNORECASE)
    if (size := os.path.getsize(book[1] if book else name)) > MAX_BYTES:
        raise TooLarge(f"{name} has {size:,} bytes; the limit is {MAX_BYTES:,}.")
    separator, numbered = (",", _workbook_rows(book[1], book[2])) if book else _text_rows(name)
    rows, lines = [], []
    for line, cells in numbered:
        if any(row := tuple(map(str.strip, cells))):
            rows.append(row)
            lines.append(line)
    if not rows:
        raise InvalidInput(f"{name} is empty.")
    start = _header_row(rows, lines) if titles else 0
    return Sheet(name, _rectangle(name, rows[start:]), lines[start:], separator == ",")


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_sheet` drops."""

    def guarded(cell: Any) -> Any:
        risky = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
        return "'" + cell if risky and not re.fullmatch(r"-[0-9.]+", cell) else cell

    text = io.StringIO()
    csv.writer(text, lineterminator="\r\n").writerows(map(guarded, row) for row in rows)  # quotes \r and \n
    return text.getvalue().replace("\r\n", "\n")


def _text_rows(name: str) -> tuple[str, Iterator[tuple[int, list[str]]]]:
    try:
        text = Path(name).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInput(f"{name} is not UTF-8 text. Save it as CSV UTF-8, or as .xlsx.") from None
    if stated := re.match(r'"?sep=([^"\n])"?\n', text):  # Excel's own hint
        separator, text = stated[1], text[stated.end() - 1 :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text[:200_000], candidate))

    def rows() -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        guarded, line = any(start in text for start in _GUARDED_STARTS), 1
        try:
            for cells in reader:
                if reader.line_num > line and any(separator in cell and "\n" in cell for cell in cells):
                    raise csv.Error("a quotation mark opens here, and takes in the next lines")
                yield line, [c[c.startswith(_GUARDED_STARTS) :] for c in cells] if guarded else cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise InvalidInput(f"{name}, line {line}: {error}.") from None

    return separator, rows()


def _fit(text: str, separator: str) -> tuple[int, bool]:
    """How many of the first rows `separator` splits into equally many cells. If none, the comma wins."""
    lines = islice(filter(str.strip, text.split("\n")), 200)
    widths = Counter(re.sub(r'"[^"]*"', "", line).count(separator) for line in lines)
    rows = max((count for width, count in widths.items() if width), default=0)
    return rows, not rows and separator == ","


def _workbook_rows(name: str, wanted: str | None) -> Iterator[tuple[int, list[str]]]:
    from openpyxl import load_workbook

    sheets: dict[str, list[list[str]]] = {}
    cells = 0
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # about styles, which we do not read
            closing(load_workbook(name, read_only=True, data_only=True)) as book,
        ):
            for sheet in book.worksheets:
                sheet.reset_dimensions()
                rows = sheets[sheet.title] = []
                for row in sheet.values if wanted in (None, sheet.title) else ():
                    _check_size(name, cells := cells + len(row) + 1)
                    rows.append(list(map(_cell_text, row)))
    except (FileNotFoundError, PermissionError, TooLarge):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InvalidInput(f"{name} is not a readable .xlsx workbook ({error}).") from None
    if wanted is not None and wanted not in sheets:
        raise UnknownName(f"{name} has no sheet {wanted!r}. {suggestion(wanted, sheets)}")
    filled = [title for title, rows in sheets.items() if any(map(any, rows))]
    if len(filled) > 1:
        raise InvalidInput(f"{name} has the sheets {', '.join(filled)}. Name one, as in {name}:{filled[0]}")
    return enumerate(sheets[filled[0]] if filled else [], start=1)


def _cell_text(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return "" if value is None else str(value).removesuffix(".0" if isinstance(value, float) else "")


def _header_row(rows: Sequence[Row], lines: Sequence[int]) -> int:
    """The first row that is no title: a lone first cell, a short row, or a part row above an empty line."""
    sample = rows[:200]
    spans = [[k for k, cell in enumerate(row) if cell] for row in sample]
    width = Counter(len(row) for row in reversed(sample)).most_common(1)[0][0]
    first, last = (Counter(span[end] for span in reversed(spans)).most_common(1)[0][0] for end in (0, -1))
    for k, span in enumerate(spans[:-1]):
        set_apart = lines[k + 1] > lines[k] + 1 or len(rows[k]) < width
        if not (span[-1] < last and (span[-1] <= first or set_apart)):
            return k
    return 0


def _rectangle(name: str, rows: list[Row]) -> list[Row]:
    width = max(map(len, rows))
    _check_size(name, width * len(rows))
    rows = [row if len(row) == width else tuple(chain(row, [""] * (width - len(row)))) for row in rows]
    used = [any(row[column] for row in rows) for column in range(width)]
    return rows if all(used) else [tuple(compress(row, used)) for row in rows]


def _check_size(name: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise TooLarge(f"{name} has more than {MAX_CELLS:,} cells, which is the limit.")
