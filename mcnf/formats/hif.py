"""The Hypergraph Interchange Format."""

import json
from collections.abc import Hashable
from typing import Any

from mcnf.errors import ParseError
from mcnf.graphs import Hypergraph, from_sets


def read_hif(text: str) -> Hypergraph:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise ParseError(f"invalid JSON: {error.msg}", error.lineno) from None
    except RecursionError, ValueError:
        raise ParseError("the JSON is nested too deeply, or holds a number that is too long") from None
    if not isinstance(document, dict) or "incidences" not in document:
        raise ParseError('expected a HIF object with "incidences"')
    kind = document.get("network-type", "undirected")
    if kind not in ("undirected", "directed"):
        raise ParseError(
            f"the network-type is {kind!r:.30}; the faces of a simplicial complex have no one reading as edges."
            ' Set it to "undirected" to count over the listed ones'
        )
    edges: dict[Hashable, list[Hashable]] = {edge: [] for edge in _ids(document, "edges", "edge")}
    for edge, node in zip(_ids(document, "incidences", "edge"), _ids(document, "incidences", "node"), strict=True):
        edges.setdefault(edge, []).append(node)
    members = [dict.fromkeys(nodes) for nodes in edges.values()]
    return from_sets(members, _ids(document, "nodes", "node"), tuple(edges), kind == "directed")


def _ids(document: dict[str, Any], section: str, key: str) -> list[Hashable]:
    items = document.get(section, [])
    if not isinstance(items, list):
        raise ParseError(f'expected a list under "{section}"')
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict) or type(item.get(key)) not in (str, int):
            raise ParseError(f'item {number} of "{section}": expected a string or an integer under "{key}"')
    return [item[key] for item in items]
