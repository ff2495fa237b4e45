"""What the command line prints."""

import csv
import dataclasses
import json
import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from mcnf._core.connectivity import components
from mcnf.arrays import AnyArray
from mcnf.bounds import Bounds, in_full
from mcnf.formula import Formula
from mcnf.theory import regime

if TYPE_CHECKING:
    from mcnf.annealing import Estimate
    from mcnf.marginal import Marginals


def table(rows: dict[str, object]) -> str:
    return "\n".join(f"{name:<12}{value}" for name, value in rows.items())


def _ending(result: Bounds | Estimate) -> str:
    return f"{'converged' if result.converged else 'stopped by ' + result.status} in {result.seconds:.2f} s"


def bounds_text(bounds: Bounds, noun: str) -> str:
    if bounds.exact is not None:
        rows: dict[str, object] = {noun: f"{in_full(bounds.exact)} (exact)"}
        if len(str(rows[noun])) > 30:
            rows["about"] = f"{bounds.estimate:.6g}"
    else:
        rows = {noun: f"{bounds.estimate:.6g}", "proved": bounds.describe(), "epsilon": f"{bounds.epsilon:.3g}"}
    return table(rows | {"status": _ending(bounds)})


def estimate_text(estimate: Estimate) -> str:
    return table(
        {
            "estimate": f"{estimate.estimate:.6g} (statistical, not proved)",
            "ln": f"{estimate.log_estimate:.6f}, standard error {estimate.log_stderr:.2g}",
            "proved": estimate.bounds.describe(),
            "status": _ending(estimate),
        }
    )


def _fields(result: Bounds | Estimate) -> dict[str, Any]:
    """Numbers that a double cannot hold are strings, and infinite ones null."""
    fields = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    fields = {name: None if value in (math.inf, -math.inf) else value for name, value in fields.items()}
    fields["estimate"] = str(result.estimate)
    if isinstance(result, Bounds):
        exact = None if result.exact is None else in_full(result.exact)
        return fields | {"exact": exact, "lower": str(result.lower), "upper": str(result.upper)}
    return fields | {"bounds": _fields(result.bounds)}


def as_json(result: Bounds | Estimate) -> str:
    return json.dumps(_fields(result), allow_nan=False)


def competition_text(bounds: Bounds, formula: Formula) -> str:
    weights = formula._weights
    has_zero_weight = weights is not None and bool(np.any(weights == 0))
    verdict = "SATISFIABLE" if bounds.exact != 0 else "UNKNOWN" if has_zero_weight else "UNSATISFIABLE"
    lines = [
        f"c o {_ending(bounds)}; proved: {bounds.describe(17)}",
        f"s {verdict}",
        f"c s type {'p' * (formula._shown is not None)}{'w' * (weights is not None)}mc",
        f"c s log10-estimate {bounds.log_estimate / math.log(10)!r}",
    ]
    if bounds.exact is not None:
        lines.append(f"c s exact arb {'int' if bounds.exact.denominator == 1 else 'frac'} {in_full(bounds.exact)}")
    else:
        lines.append(f"c s approx double prec-sci {bounds.estimate:e}")
        lines.append(f"c s pac guarantees epsilon: {bounds.epsilon + 1e-15!r} delta: 0")
    return "\n".join(lines)


def cell(label: Hashable) -> str:
    """A label that a spreadsheet would run as a formula gets an apostrophe."""
    text = str(label)
    return f"'{text}" if isinstance(label, str) and text.lstrip()[:1] in ("=", "+", "-", "@") else text


def write_marginals(marginals: Marginals, stream: TextIO) -> None:
    """Each end is moved one step outward, which covers the rounding of its digits."""
    lower = np.where(marginals.lower % 1, np.nextafter(marginals.lower, 0), marginals.lower).tolist()
    upper = np.where(marginals.upper % 1, np.nextafter(marginals.upper, 1), marginals.upper).tolist()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(["variable", "lower", "upper"])
    writer.writerows(zip(map(cell, marginals.labels), lower, upper, strict=True))


def write_samples(samples: AnyArray, formula: Formula, stream: TextIO) -> None:
    csv.writer(stream, lineterminator="\n").writerow(map(cell, formula.labels))
    for first in range(0, len(samples) if formula.num_vars else 0, 256):
        rows = samples[first : first + 256]
        characters = np.full((len(rows), 2 * formula.num_vars), ord(","), np.uint8)
        characters[:, 0::2], characters[:, -1] = rows + np.uint8(ord("0")), ord("\n")
        stream.write(characters.tobytes().decode())


def _spread(values: AnyArray) -> str:
    return f"{values.min()} to {values.max()}, mean {values.mean():.2f}" if len(values) else "none"


def describe_formula(formula: Formula) -> dict[str, object]:
    monotone = formula._monotone
    sizes = np.bincount(components(monotone.clauses) + 1, minlength=2)
    return {
        "variables": formula.num_vars,
        "clauses": formula.num_clauses,
        "weighted": "no" if formula._weights is None else "yes",
        "arities": _spread(np.diff(formula._start)),
        "degrees": _spread(np.bincount(np.abs(formula._literals), minlength=formula.num_vars + 1)[1:]),
        "fixed": int(monotone.is_fixed.sum()) if monotone.satisfiable else "all: there is no model",
        "hidden": int(monotone.is_hidden.sum()),
        "components": f"{np.count_nonzero(sizes[1:])}, the largest of {sizes[1:].max()} variables",
        "guarantee": regime(formula),
    }
