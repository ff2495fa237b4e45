"""A two-column file of events and their probabilities."""

import re

from mcnf.errors import FormulaError, ParseError
from mcnf.formats.sets import split_rows
from mcnf.formats.text import Source, read_text
from mcnf.weights import Exact, exact_weight


def read_probabilities(source: Source) -> dict[str, Exact]:
    found: dict[str, Exact] = {}
    for line, row in split_rows(read_text(source)):
        cells = [cell for cell in row if cell]
        if not found and (len(cells) < 2 or not re.match(r"[-+.,]?\d", cells[1])):
            continue  # a title or a header
        if len(cells) != 2:
            raise ParseError(f"expected an event and its probability, found {len(cells)} columns", line)
        name, text = cells
        try:
            # No probability has a thousands separator, so a comma is a decimal one.
            value = exact_weight(text.removesuffix("%").replace(",", ".").strip()) / (100 if "%" in text else 1)
        except FormulaError as error:
            raise ParseError(str(error), line) from None
        if value > 1:
            raise ParseError(f"expected a probability from 0 to 1, found {text:.40}", line)
        if found.setdefault(name, value) != value:
            raise ParseError(f"event {name!r} has two different probabilities", line)
    return found
