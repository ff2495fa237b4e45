"""One set a line. Nothing marks such a file, so most of this module looks for what is not a set."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from mcnf._core.clauses import from_csr
from mcnf.errors import ParseError
from mcnf.formats.text import Table
from mcnf.graphs import Hypergraph, from_numbered, from_sets

_COMMENT = ("#", "%", '"#', '"%', "//")
_EDGE_WORDS = "source|target|src|dst|from|to|start|end|head|tail|origin|destination"
_EDGE_COLUMN = re.compile(rf"(?i)({_EDGE_WORDS})[ _-]?(node)?[ _-]?(id|name)?")
_VERTEX_COLUMN = re.compile(
    rf"(?i)({_EDGE_WORDS}|node|vertex|element|member|item|(basic.?)?event|cut.?sets?|sets?|col(umn)?|id)"
    r"[ _-]?(node)?[ _-]?(ids?|names?|[0-9]+|[ab])?"
)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(DIV/0|REF|VALUE|NUM|NULL)!)")
_OTHER_COLUMN = re.compile(
    r"(?i)(w|.*weights?|cost|length|distance|capacity|value|count|score|time(stamp)?|date|label|type|index|no\.?"
    r"|order|size|p|prob(ability)?|frequency|contribution|unnamed.*)"
)
_DECIMAL = re.compile(r"[-+]?(\d*[.,]\d+(e[-+]?\d+)?|\d+e[-+]\d+)%?", re.IGNORECASE)
_FIX = "; if it is no set, put # before it"

Row = tuple[int, list[str]]


def split_rows(text: str) -> list[Row]:
    """The cells of the lines that are not blank or comments, with their line numbers.

    The separator is the one of tab, semicolon and comma that most lines have; without any, it is blanks.
    """
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip(' \t,;"')]
    lines = [(n, line) for n, line in lines if not line.lstrip().startswith(_COMMENT) and line[:4] != "sep="]
    votes = {mark: sum(mark in line.strip(" \t") for _, line in lines) for mark in "\t;,"}
    mark = max(votes, key=votes.__getitem__)
    if votes[mark] <= sum(" " in line.strip() and mark not in line for _, line in lines):
        if '"' not in text:
            return [(n, line.split()) for n, line in lines]
        mark = mark if votes[mark] else " "
    reader = csv.reader((line for _, line in lines), delimiter=mark, skipinitialspace=True, strict=True)
    try:
        return [(lines[reader.line_num - 1][0], [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ParseError(f"invalid CSV: {error}", lines[reader.line_num - 1][0]) from None


def read_sets(text: str, edges_only: bool) -> Hypergraph:
    if error := _SPREADSHEET_ERROR.search(text):
        raise ParseError(f"found the spreadsheet error {error[0]}", text.count("\n", 0, error.start()) + 1)
    table = Table.of(text)
    prose = [(line, other) for line, other in table.others if not other.startswith(_COMMENT)]
    above = [(line, other) for line, other in prose if len(table.lines) and line < table.lines[0]]
    if len(table.lines) >= len(prose) or 0 < len(above) == len(prose):
        graph, lines = _numbered(table, above, prose[len(above) :]), table.lines.tolist()
    else:
        graph, lines = _named(split_rows(unicodedata.normalize("NFC", text)))
    if not len(lines):
        raise ParseError("the file holds no sets")
    sizes = np.diff(graph.start)
    if edges_only and np.any(sizes > 2):
        raise ParseError("expected the two ends of an edge; is there a weight column?", lines[np.argmax(sizes > 2)])
    if sizes.max() > 2:
        distinct = from_csr(graph.start, graph.members, len(graph.labels)).arities()
        if np.any(repeats := (sizes > 2) & (distinct < sizes)):
            raise ParseError(
                "an element is repeated; is there a weight or index column?", lines[np.argmax(repeats)]
            )
    return graph


def _numbered(table: Table, above: list[tuple[int, str]], below: list[tuple[int, str]]) -> Hypergraph:
    for line, text in [*above, *below]:
        _refuse_decimals(line, re.split(r'[\s,;"]+', text))
    if below:
        raise ParseError(f"expected integers like the other lines, found {below[0][1]!r:.60}{_FIX}", below[0][0])
    for line, text in above:
        cells = re.findall(r'[^\s,;"]+', text)
        if sum(cell.isdecimal() for cell in cells) * 2 >= len(cells) > 0:
            raise ParseError(f"expected integers like the other lines, found {text!r:.60}{_FIX}", line)
        if len(cells) > 1 and _is_header(line, cells) and line == above[-1][0]:
            _check_columns(cells, table.sizes, table.lines)
    if len(table.lines) > 1 and not table.values[table.start[1:] - 1].any():
        raise ParseError("every line ends in 0, like DIMACS without its p line; add that line", int(table.lines[0]))
    table.require_range(0, 2**63 - 1, "an element that is not negative")
    return from_numbered(table.start, table.values)


def _named(rows: list[Row]) -> tuple[Hypergraph, list[int]]:
    rows = [(line, [cell for cell in cells if cell]) for line, cells in rows]
    uses = Counter(cell for _, cells in rows for cell in cells)

    def stands_alone(cells: list[str]) -> bool:
        return all(uses[cell] == 1 for cell in cells)

    for index, (line, cells) in enumerate(rows[:4]):
        if not stands_alone(cells):
            break
        if _is_header(line, cells) and not _resembles(cells, rows[index + 1 :]):
            rows = rows[index + 1 :]
            _check_columns(cells, [len(row) for _, row in rows], [number for number, _ in rows])
            break
    for line, cells in rows:
        _refuse_decimals(line, cells)
    _refuse_near_twins(rows, dict.fromkeys(cell for _, cells in rows for cell in cells))
    for (line, cells), rest in ((rows[0], rows[1:]), (rows[-1], rows[:-1])) if len(rows) > 2 else ():
        if stands_alone(cells) and not _resembles(cells, rest):
            raise ParseError(f"{' '.join(cells)!r:.60} looks like a title, a header or a total{_FIX}", line)
    return from_sets(cells for _, cells in rows), [line for line, _ in rows]


def _shape(name: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", name))


def _resembles(cells: list[str], rows: list[Row]) -> bool:
    """Whether a row is like the others in its length and in the make of its names."""
    lengths = {len(other) for _, other in rows}
    if len(rows) > 3 and lengths == {2} and len(cells) > 2:
        return False
    sample = {name for _, other in rows[:2000] for name in other}
    if all(map(_VERTEX_COLUMN.fullmatch, cells)) and not any(map(_VERTEX_COLUMN.fullmatch, sample)):
        return False
    return 2 * sum(map({_shape(name) for name in sample}.__contains__, map(_shape, cells))) > len(cells)


def _is_header(line: int, cells: list[str]) -> bool:
    extra = [cell for cell in cells if _OTHER_COLUMN.fullmatch(cell)]
    named = sum(bool(_VERTEX_COLUMN.fullmatch(cell)) for cell in cells)
    if 2 <= named < len(cells) and not extra and len(cells) <= 2 * named:
        extra = [cell for cell in cells if not _VERTEX_COLUMN.fullmatch(cell)]
    if extra and (named or (len(cells) > 2 and len(extra[0]) > 1)):
        raise ParseError(f"the column {extra[0]!r} holds no elements; remove it", line)
    return named == len(cells)


def _check_columns(header: list[str], sizes: Any, lines: Any) -> None:
    """Sets may be shorter than their header, but an edge needs both its ends."""
    is_edge = all(map(_EDGE_COLUMN.fullmatch, header))
    wrong = (np.asarray(sizes) != len(header)) if is_edge else (np.asarray(sizes) > len(header))
    if len(header) > 1 and wrong.any():
        row = int(wrong.argmax())
        raise ParseError(f"expected the header's {len(header)} columns, found {sizes[row]}", int(lines[row]))


def _refuse_near_twins(rows: list[Row], names: Iterable[str]) -> None:
    spelling: dict[str, str] = {}
    for name in names:
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if len(name) > 1 and spelling.setdefault(key, name) != name:
            line = next(line for line, cells in rows if name in cells)
            raise ParseError(f"{name!r} is almost {spelling[key]!r}; spell them alike, or tell them apart", line)


def _refuse_decimals(line: int, cells: list[str]) -> None:
    for cell in cells:
        if cell[-1:] in "0123456789%" and _DECIMAL.fullmatch(cell):
            raise ParseError(f"expected a name or an integer, found {cell!r:.30}; is it a weight column?", line)
