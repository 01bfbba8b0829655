"""CSV and TSV. The standard library splits the cells, as it alone tells on which line each row starts."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import polars as pl

from corpus.errors import ClickrankError
from indexer.reading.columns import Columns
from indexer.reading.grid import BLANKS, HEADER_WITHIN, LINE, PROBLEM, drop_filler, find_header, name_columns
from indexer.reading.limits import MAX_LINE

SEPARATORS = "\t,;|，"
_CELLS_AT_ONCE = 200_000


def read_delimited(lines: Iterator[str], wanted: Columns) -> Iterator[pl.DataFrame]:
    csv.field_size_limit(MAX_LINE)
    top = list(islice(lines, HEADER_WITHIN))
    headers = {mark: find_header([_split(line[:100_000], mark) for line in top], wanted) for mark in SEPARATORS}
    separator = max(headers, key=lambda mark: (headers[mark][0], -headers[mark][1]))
    start = headers[separator][1]
    names = name_columns(_split(top[start], separator))
    if not names:
        raise ClickrankError(f"it has no header in its first {HEADER_WITHIN} lines")
    rows = _rows(chain(top[start + 1 :], lines), start + 2, separator, len(names), prose="body" in wanted.aliases)
    schema = {LINE: pl.Int64, PROBLEM: pl.String} | dict.fromkeys(names, pl.String)
    yield pl.DataFrame(schema=schema)
    while block := list(islice(rows, _CELLS_AT_ONCE // len(names))):
        yield drop_filler(pl.DataFrame(dict(zip(schema, zip(*block, strict=True), strict=True)), schema=schema))


def _split(line: str, separator: str) -> list[str]:
    """One line by itself. Where its quotes make no sense as CSV, somebody typed them."""
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        cells = (cell.strip() for cell in line.split(separator))
        return [cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell for cell in cells]


def _rows(lines: Iterable[str], number: int, separator: str, width: int, prose: bool) -> Iterator[tuple[object, ...]]:
    """Each row as its line number, its problem and `width` cells. Only `prose` is expected to run over lines."""
    held: list[str] = []  # the lines of the row being read

    def hold() -> Iterator[str]:
        for line in lines:
            held.append(line)
            yield line

    def fit(cells: list[str], line: int) -> tuple[object, ...]:
        if not "".join(cells[width:] if len(cells) >= width else cells).strip(BLANKS):
            return line, None, *(cells + [""] * width)[:width]
        return line, f"{'more' if len(cells) > width else 'fewer'} cells than the header", *[None] * width

    def each_line_is_a_row() -> bool:
        return all(len(_split(line, separator)) == width for line in held if line.strip())

    reader = csv.reader(hold(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        try:
            for cells in reader:
                if len(held) > 1 and not prose and each_line_is_a_row():
                    raise _stray_quote(number)
                yield (number, None, *cells) if len(cells) == width else fit(cells, number)
                number += len(held)
                held.clear()
            return
        except csv.Error:
            if len(held) > 1 and not each_line_is_a_row():
                raise _stray_quote(number) from None
            yield from (fit(_split(line, separator), number + offset) for offset, line in enumerate(held))
            number += len(held)
            held.clear()


def _stray_quote(line: int) -> ClickrankError:
    return ClickrankError(f'a quote on line {line} swallows the lines after it; close it, or write it as "" in quotes')
