"""The `mcnf` command. Exit status: 0 done, 2 bad input or usage, 3 stopped at a limit, 130 interrupted."""

import argparse
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import mcnf
from mcnf import reports
from mcnf.formats import FORMATS, Document
from mcnf.formula import assemble
from mcnf.limits import DEFAULT_MEMORY_LIMIT, DEFAULT_TIME_LIMIT, Limits
from mcnf.problems import PROBLEMS
from mcnf.weights import exact_weight

DONE, BAD_INPUT, STOPPED, INTERRUPTED, BROKEN_PIPE = 0, 2, 3, 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"mcnf: {message} (see {self.prog} --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="mcnf", description="Certified model counting for monotone CNF formulas.")
    parser.add_argument("--version", action="version", version=f"mcnf {mcnf.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(action: Callable[[argparse.Namespace], int], summary: str) -> Callable[..., Any]:
        sub = commands.add_parser(action.__name__.strip("_"), help=summary, description=summary)
        sub.set_defaults(action=action)
        sub.add_argument("file", metavar="FILE", help="the input, compressed or not; - for standard input")
        if action is not _probability:
            sub.add_argument("--format", choices=FORMATS, help="if neither a header nor the suffix says it")
            sub.add_argument("--problem", choices=PROBLEMS, help="what to count on a graph or a set system")
        if action is not _info:
            add = sub.add_argument_group("limits").add_argument
            add("--time-limit", type=float, default=DEFAULT_TIME_LIMIT, metavar="SECONDS", help="30; inf for none")
            add("--work-limit", type=float, metavar="TICKS", help="stops at the same point every time")
            add("--memory-limit", type=float, default=DEFAULT_MEMORY_LIMIT, metavar="BYTES", help="2 GiB")
            add("--threads", type=int, metavar="N", help="all usable cores")
            add("--progress", action="store_true", help="show a progress bar")
        if action in (_count, _probability, _estimate):
            sub.add_argument("--epsilon", type=float, default=0.01, help="relative accuracy (0.01); 0 is exact")
            sub.add_argument("--json", action="store_true", help="print one JSON object")
        if action in (_count, _probability, _marginals):
            sub.add_argument("--method", choices=["auto", "decay"], default="auto", help="decay: trees alone")
        if action in (_estimate, _sample):
            sub.add_argument("--seed", type=int, default=0)
        return sub.add_argument

    add = command(_count, "bound the number of models, with proof")
    add("--depth", type=int, metavar="L", help="run the paper's algorithm as written")
    add("--competition", action="store_true", help="print the Model Counting Competition's lines")
    add("--plot", metavar="PICTURE", help="draw the bounds over time; needs the plot extra")
    add = command(_probability, "bound the chance that a monotone DNF holds")
    add("-p", "--probabilities", metavar="P", help="one number for every event, or a two-column CSV file")
    add = command(_marginals, "bound each variable's chance of being true, as CSV")
    add("--variables", nargs="+", metavar="LABEL", help="the default is all")
    add("--tolerance", type=float, default=1e-3, help="the width to reach (0.001)")
    add = command(_estimate, "estimate the count statistically, without proof")
    add("--confidence", type=float, default=0.95)
    add = command(_sample, "draw random models, as CSV")
    add("-n", "--size", type=int, default=10, help="how many (10)")
    add("--approximate", action="store_true", help="Glauber samples, where exact ones take too long")
    command(_info, "describe what a file holds")
    return parser


def _source(options: argparse.Namespace) -> Any:
    return sys.stdin.buffer if options.file == "-" else options.file


def _formula(options: argparse.Namespace) -> mcnf.Formula:
    return mcnf.read(_source(options), format=options.format, problem=options.problem)


def _limits(options: argparse.Namespace) -> Limits:
    return Limits(
        time_limit=options.time_limit,
        work_limit=options.work_limit,
        memory_limit=options.memory_limit,
        threads=options.threads,
        progress=options.progress,
    )


def _count(options: argparse.Namespace) -> int:
    if options.json and options.competition:
        raise ValueError("--json and --competition exclude each other")
    if options.plot:
        from mcnf.plots import plot_bounds
    formula = _formula(options)
    items = mcnf.refine(
        formula, epsilon=options.epsilon, method=options.method, depth=options.depth, **_limits(options)
    )
    *_, bounds = history = list(items)
    if options.competition:
        print(reports.competition_text(bounds, formula))
    else:
        print(reports.as_json(bounds) if options.json else reports.bounds_text(bounds, "count"))
    if options.plot:
        plot_bounds(history).savefig(options.plot)
    return DONE if bounds.converged or bounds.status == "depth" else STOPPED


def _probability(options: argparse.Namespace) -> int:
    given = options.probabilities
    if given is not None and (given[:1] in "0123456789.-" and not Path(given).exists()):
        given = exact_weight(given)
    bounds = mcnf.probability(
        _source(options), given, epsilon=options.epsilon, method=options.method, **_limits(options)
    )
    print(reports.as_json(bounds) if options.json else reports.bounds_text(bounds, "probability"))
    return DONE if bounds.converged else STOPPED


def _marginals(options: argparse.Namespace) -> int:
    formula, names = _formula(options), options.variables
    if names:
        by_name = {str(label).replace(" ", "").strip("()"): label for label in formula.labels}
        names = [by_name.get(name.replace(" ", "").strip("()"), name) for name in names]
    found = mcnf.marginals(formula, names, tolerance=options.tolerance, method=options.method, **_limits(options))
    reports.write_marginals(found, sys.stdout)
    if not found.converged:
        print(f"mcnf: stopped by {found.status}; the bounds hold, but some are wide", file=sys.stderr)
    return DONE if found.converged else STOPPED


def _estimate(options: argparse.Namespace) -> int:
    found = mcnf.estimate(
        _formula(options),
        epsilon=options.epsilon,
        confidence=options.confidence,
        seed=options.seed,
        **_limits(options),
    )
    print(reports.as_json(found) if options.json else reports.estimate_text(found))
    return DONE if found.converged else STOPPED


def _sample(options: argparse.Namespace) -> int:
    formula = _formula(options)
    samples = mcnf.sample(
        formula, options.size, seed=options.seed, exact=not options.approximate, **_limits(options)
    )
    reports.write_samples(samples, formula, sys.stdout)
    return DONE


def _info(options: argparse.Namespace) -> int:
    document = Document.open(_source(options), options.format)
    if document.format == "dnf":
        problem, formula = "probability", assemble(*document.terms()[:3])
    else:
        problem, formula = document.problem(options.problem) or "models", document.formula(options.problem)
    print(reports.table({"format": document.format, "problem": problem} | reports.describe_formula(formula)))
    return DONE


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", mcnf.ConvergenceWarning)
            status: int = options.action(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        return BROKEN_PIPE
    except mcnf.SamplingError as error:
        return _fail(str(error).replace("exact=False", "--approximate"), STOPPED)
    except MemoryError as error:
        return _fail(f"out of memory. {error}".strip(), STOPPED)
    except ImportError as error:
        return _fail(f"{error}; install mcnf with its plot extra", BAD_INPUT)
    except (OSError, ValueError) as error:
        return _fail(str(error), BAD_INPUT)
    return status


def _fail(message: str, status: int) -> int:
    print(f"mcnf: {message}", file=sys.stderr)
    return status
