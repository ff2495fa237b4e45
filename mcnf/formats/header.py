"""The `p` line that DIMACS and PACE files share."""

import re
from dataclasses import dataclass

from mcnf.errors import FormulaError, ParseError
from mcnf.formats.text import Table, words
from mcnf.formula import check_size

FORMAT_OF_KIND = {
    **dict.fromkeys(["cnf", "wcnf", "pcnf"], "cnf"),
    "dnf": "dnf",
    **dict.fromkeys(["hs", "ds", "td", "tw", "edge", "edges", "col", "htd"], "pace"),
}

_GAP = r'[ \t,;"]'
_HEADER = re.compile(rf"(?im)^{_GAP}*p{_GAP}+(?:({'|'.join(FORMAT_OF_KIND)})\b|([a-z]+){_GAP}+\d+{_GAP}+\d).*")
_HEADER_REACH = 2**22  # characters; searching a whole headerless file would take as long as reading it


@dataclass(frozen=True)
class Header:
    kind: str
    num_vars: int
    num_rows: int
    extra: list[str]
    line: int

    def body(self, table: Table, last_line: float = float("inf")) -> Table:
        if len(table.lines) and table.lines[0] < self.line:
            raise ParseError(f"numbers stand above the header on line {self.line}", int(table.lines[0]))
        return table.between(self.line, last_line)


def find_header(text: str, whole: bool) -> Header | None:
    match = _HEADER.search(text, 0, len(text) if whole else _HEADER_REACH)
    if match is None:
        return None
    line, fields = text.count("\n", 0, match.start()) + 1, words(match[0])
    if match[2] or fields[1] not in FORMAT_OF_KIND:
        raise ParseError(f"expected one of p {', '.join(FORMAT_OF_KIND)}, found p {fields[1]:.20}", line)
    if len(fields) < 4 or not all(re.fullmatch("[0-9]{1,30}", field) for field in fields[2:4]):
        raise ParseError(f"expected 'p {fields[1]}' and two counts, found {match[0]!r:.60}", line)
    check_counts(int(fields[2]), int(fields[3]), line)
    return Header(fields[1], int(fields[2]), int(fields[3]), fields[4:], line)


def check_counts(num_vars: int, num_rows: int, line: int) -> None:
    try:
        check_size(num_vars, num_rows)
    except FormulaError as error:
        raise ParseError(str(error), line) from None
