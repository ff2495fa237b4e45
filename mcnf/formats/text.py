"""Opens a source, and splits its text into rows of integers and other lines."""

import io
import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from xopen import xopen

from mcnf._core.tokens import scan
from mcnf.arrays import AnyArray, Ints
from mcnf.errors import ParseError
from mcnf.limits import MAX_FILE_BYTES

type Source = str | os.PathLike[str] | IO[bytes] | IO[str]

_CHUNK = 2**22
_USUAL_SWELLING = 30  # of compressed text


def read_text(source: Source) -> str:
    """UTF-8 text with any line ends, compressed or not. A stream is left open."""
    if isinstance(source, (str, os.PathLike)):
        with open(source, "rb") as file:
            return read_text(file)
    stream: IO[Any] = source
    if isinstance(stream.read(0), str):
        text = io.StringIO("".join(_chunks(stream)).removeprefix("\ufeff"), newline=None).read()
    else:
        text = _decode(b"".join(_chunks(stream)))
    if "\0" in text:
        raise ParseError("expected UTF-8 text, found a NUL byte; is the file binary or UTF-16?")
    return text


def _chunks[Text: (str, bytes)](stream: IO[Text]) -> Iterator[Text]:
    size = 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk.encode()) if isinstance(chunk, str) and not chunk.isascii() else len(chunk)
        if size > MAX_FILE_BYTES:
            raise ParseError(f"the input is longer than the limit of {MAX_FILE_BYTES:,} bytes")
        yield chunk


def _decode(data: bytes) -> str:
    """Text that swells suspiciously is measured before any more of it is kept."""
    chunks = []
    try:
        with xopen(io.BytesIO(data), "rt", threads=0, encoding="utf-8-sig", errors="backslashreplace") as text:
            for chunk in _chunks(text):
                chunks.append(chunk)
                if len(chunks) == 2 + _USUAL_SWELLING * len(data) // _CHUNK:
                    with xopen(io.BytesIO(data), "rb", threads=0) as stream:
                        deque(_chunks(stream), maxlen=0)
    except ParseError, MemoryError:
        raise
    except Exception as error:  # each library that xopen may choose has its own
        raise ParseError(f"the compressed data is damaged: {error}") from None
    return "".join(chunks)


def words(line: str) -> list[str]:
    """With the separators that the tokenizer knows, and in lower case."""
    return line.lower().replace(",", " ").replace(";", " ").replace('"', " ").split()


@dataclass(frozen=True)
class Table:
    """Row r, on line `lines[r]`, is `values[start[r]:start[r + 1]]`."""

    values: AnyArray
    start: Ints
    lines: Ints
    others: list[tuple[int, str]]

    @classmethod
    def of(cls, text: str, edge_prefix: bool = False) -> Table:
        return cls(*scan(text, edge_prefix))

    @property
    def sizes(self) -> Ints:
        return np.diff(self.start)

    def rows(self, begin: int, end: int | None = None) -> Table:
        end = len(self.lines) if end is None else min(end, len(self.lines))
        start = self.start[begin : end + 1]
        return Table(self.values[start[0] : start[-1]], start - start[0], self.lines[begin:end], self.others)

    def between(self, first_line: int, last_line: float) -> Table:
        return self.rows(*np.searchsorted(self.lines, [first_line, last_line + 1]).tolist())

    def keeping(self, kept: AnyArray) -> Table:
        start = np.concatenate([[0], np.cumsum(kept)])[self.start].astype(np.intc)
        return Table(self.values[kept], start, self.lines, self.others)

    def without_leading(self, count: int) -> Table:
        """Drop the first values of each row."""
        if not count:
            return self
        self.require_rows(self.sizes >= count, f"at least {count} numbers")
        return self.keeping(np.arange(len(self.values)) - np.repeat(self.start[:-1], self.sizes) >= count)

    def line_of(self, index: int) -> int:
        return int(self.lines[np.searchsorted(self.start, index, "right") - 1])

    def require_rows(self, holds: AnyArray, expected: str) -> None:
        if not holds.all():
            row = int(np.argmin(holds))
            found = " ".join(map(str, self.values[self.start[row] : self.start[row + 1]][:12]))
            raise ParseError(f"expected {expected}, found {found!r}", int(self.lines[row]))

    def require_range(self, low: int, high: int, expected: str) -> None:
        if len(self.values) and not low <= self.values.min() <= self.values.max() <= high:
            index = int(np.argmax((self.values < low) | (self.values > high)))
            raise ParseError(f"expected {expected}, found {self.values[index]}", self.line_of(index))

    def require_comments(self, after_line: int, marks: tuple[str, ...]) -> None:
        """Text above the header is a title. Below it, it must be a comment."""
        for line, text in self.others:
            if line > after_line and not text.lstrip('"').lower().startswith(marks):
                raise ParseError(f"expected integers, found {text!r:.60}", line)

    def require_count(self, promised: int, noun: str, header_line: int, found: int | None = None) -> None:
        found = len(self.lines) if found is None else found
        if found != promised:
            raise ParseError(f"the header says {promised} {noun}, but {found} follow", header_line)
