"""Reading and writing files. A header decides the format where there is one, and otherwise the suffix."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from mcnf.arrays import Ints, ints
from mcnf.errors import ParseError
from mcnf.formats.dimacs import read_cnf, read_rows, write
from mcnf.formats.header import FORMAT_OF_KIND, Header, find_header
from mcnf.formats.hif import read_hif
from mcnf.formats.numbered import read_hmetis, read_metis, read_pace
from mcnf.formats.sets import read_sets
from mcnf.formats.text import Source, read_text
from mcnf.formula import Formula
from mcnf.graphs import Hypergraph
from mcnf.problems import PROBLEMS
from mcnf.weights import Exact

__all__ = ["FORMATS", "Document", "read", "write"]

FORMATS = ("cnf", "dnf", "pace", "hmetis", "metis", "hif", "sets")
_FORMAT_OF_SUFFIX = {
    ".hgr": "hmetis",
    ".graph": "metis",
    ".json": "hif",
    **dict.fromkeys([".dat", ".txt", ".csv", ".tsv", ".edges", ".edgelist", ".cutsets"], "sets"),
}
_PROBLEM_OF_KIND = {"hs": "hitting-sets", "ds": "dominating-sets"}


@dataclass(frozen=True)
class Document:
    """The text of a file, with its format decided."""

    text: str
    format: str
    header: Header | None
    suffix: str

    @classmethod
    def open(cls, source: Source, format: str | None = None, fallback: str | None = None) -> Document:
        if format not in (None, *FORMATS):
            raise ValueError(f"format: expected one of {', '.join(FORMATS)}, found {format!r}")
        text, suffix = read_text(source), _suffix(source)
        is_json = text[:4096].lstrip().startswith("{")
        guess = (
            "hif" if is_json else _FORMAT_OF_SUFFIX.get(suffix, None if suffix in (".cnf", ".dnf") else fallback)
        )
        if format in FORMAT_OF_KIND.values() or not (format or is_json):
            if header := find_header(text, whole=bool(format or not guess)):
                if format not in (None, FORMAT_OF_KIND[header.kind]):
                    raise ParseError(f"expected the format {format}, found p {header.kind}", header.line)
                return cls(text, FORMAT_OF_KIND[header.kind], header, suffix)
            if format or not guess:
                raise ParseError("found no p line; if the file has none, name its format: hmetis, metis or sets")
        return cls(text, format or guess or "", None, suffix)

    def problem(self, named: str | None) -> str | None:
        """None for a formula, which is its own problem."""
        if named not in (None, *PROBLEMS):
            raise ValueError(f"problem: expected one of {', '.join(PROBLEMS)}, found {named!r}")
        if self.format == "dnf":
            raise ParseError("a DNF has a probability, not a count; use `probability`")
        if self.format == "cnf":
            if named:
                raise ParseError(f"a CNF file is a formula already, so it cannot be read as {named}")
            return None
        problem = named or _PROBLEM_OF_KIND.get(self.header.kind if self.header else "")
        if problem is None:
            raise ParseError(f"the file does not say what to count; name the problem: {', '.join(PROBLEMS)}")
        return problem

    def hypergraph(self) -> Hypergraph:
        if self.header:
            return read_pace(self.text, self.header)
        if self.format == "sets":
            return read_sets(self.text, edges_only=self.suffix in (".edges", ".edgelist"))
        return {"hmetis": read_hmetis, "metis": read_metis, "hif": read_hif}[self.format](self.text)

    def formula(self, problem: str | None) -> Formula:
        if problem := self.problem(problem):
            return PROBLEMS[problem](self.hypergraph())
        assert self.header
        return read_cnf(self.text, self.header)

    def terms(self) -> tuple[Ints, Ints, Sequence[Hashable], dict[int, Exact] | None]:
        """The terms of a DNF as signed CSR, the events, and the probabilities that the file states."""
        if self.format == "cnf":
            raise ParseError("expected cut sets or p dnf, found a CNF")
        if self.format != "dnf":
            graph = self.hypergraph()
            return graph.start, ints(graph.members + 1), graph.labels, None
        assert self.header
        start, literals, directives = read_rows(self.text, self.header)
        weights = directives.weights
        if directives.show is not None or any(weights[x] + weights[-x] != 1 for x in weights):
            raise ParseError("the weights of a DNF must be probabilities, and it cannot be projected")
        # Events in no term need no probability.
        events, positions = np.unique(np.abs(literals), return_inverse=True)
        return start, ints(np.sign(literals) * (positions + 1)), tuple(events.tolist()), weights or None


def _suffix(source: Source) -> str:
    name = os.fspath(source) if isinstance(source, (str, os.PathLike)) else str(getattr(source, "name", ""))
    suffixes = [
        suffix for suffix in PurePath(name.lower()).suffixes if suffix not in (".gz", ".bz2", ".xz", ".zst")
    ]
    return suffixes[-1] if suffixes else ""


def read(source: Source, *, format: str | None = None, problem: str | None = None) -> Formula:
    """Read a formula, or a graph and a problem on it, from a path or a stream, compressed or not.

    `format` is one of "cnf", "pace", "hmetis", "metis", "hif" and "sets". `problem` is "independent-sets",
    "vertex-covers", "hitting-sets", "dominating-sets", "matchings" or "edge-covers".

    >>> import io
    >>> read(io.StringIO("p td 3 2\\n1 2\\n2 3\\n"), problem="matchings").labels
    ((1, 2), (2, 3))
    """
    return Document.open(source, format).formula(problem)
