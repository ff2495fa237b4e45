"""A fuzzing target for atheris: any bytes as any format, and any small formula against the exact count."""

import io
import sys
import warnings
from contextlib import suppress

import atheris
from oracles import assert_encloses

with atheris.instrument_imports(include=["mcnf"]):
    from stages import (
        bethe_losses,
        bundled_losses,
        crowd_losses,
        levels_of,
        log_chance,
        searched_count,
        slab_losses,
        tabled_enclosure,
    )

    import mcnf
    from mcnf import compiling
    from mcnf._core.meter import Stopped
    from mcnf.formats import FORMATS
    from mcnf.problems import PROBLEMS

compiling._FEW_VARIABLES = -1  # exact counts come from circuits, and so can check the search
HEADERS = {"cnf": b"p cnf 9 2\n", "dnf": b"p dnf 9 2\n", "pace": b"p htd 9 2\n", "hif": b'{"incidences":['}


def read_anything(choice, data):
    format, problem = FORMATS[choice % len(FORMATS)], list(PROBLEMS)[choice % len(PROBLEMS)]
    stream = io.BytesIO(HEADERS.get(format, b"") * (choice > 64) + data)
    try:
        if format == "dnf":
            mcnf.probability(stream, 0.25, work_limit=1e5)
        else:
            formula = mcnf.read(stream, format=format, problem=None if format == "cnf" else problem)
            mcnf.count(formula, work_limit=1e5)
    except mcnf.FormulaError:
        pass


def count_anything(choice, data):
    clauses = [[byte % 24 + 1 for byte in part] for part in data.replace(b"\xff", b"\0").split(b"\0") if part]
    weights = {
        sign * x: 2.0 ** ((data[x] - 128) * sign * (choice % 8))
        for x in range(1, len(data[:25]))
        for sign in (1, -1)
    }
    formula = mcnf.Formula(clauses, num_vars=24, weights=weights if choice % 2 else None)
    exact = mcnf.count(formula, epsilon=0).exact
    assert_encloses(mcnf.count(formula, method="decay", epsilon=1e-9, work_limit=choice**2 * 10), exact)
    assert_encloses(mcnf.count(formula, depth=choice % 4, work_limit=1e6), exact)
    if clauses and min(map(len, map(set, clauses))) > 1:
        truth, ((_, loss), _) = log_chance(formula), bundled_losses(formula, 1e-9, 10.0 ** (choice % 7), 3e4)
        assert loss.lo - 1e-9 <= -truth <= loss.hi + 1e-9
        with suppress(Stopped):  # weights beyond its range
            assert all(each.lo - 1e-9 <= -truth <= each.hi + 1e-9 for each in bethe_losses(formula, [1e-3, 1e-12]))
            if len(levels_of(formula)):
                assert all(
                    each.lo - 1e-9 <= -truth <= each.hi + 1e-9 for each in slab_losses(formula, [(4, 2), (5, 3)])
                )
        with suppress(Stopped):
            assert all(each.lo - 1e-9 <= -truth <= each.hi + 1e-9 for *_, each in crowd_losses(formula))
        assert choice % 2 or searched_count(formula, is_plain=choice % 4 == 0) == exact
        if choice % 2 == 0 and len(set().union(*clauses)) <= 16:
            holds = tabled_enclosure(formula).log_holds
            assert holds.lo - 1e-9 <= truth <= holds.hi + 1e-9


def try_bytes(data):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", mcnf.ConvergenceWarning)
        if data:
            (read_anything if data[0] < 160 else count_anything)(data[0], data[1:])


if __name__ == "__main__":
    atheris.Setup(sys.argv, try_bytes)
    atheris.Fuzz()
