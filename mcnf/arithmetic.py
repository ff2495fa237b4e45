"""The value of a circuit in whole numbers: outright, or from its residues by the Chinese remainder theorem."""

import math

import numpy as np

from mcnf._core.circuit import Circuit
from mcnf._core.clauses import Clauses
from mcnf._core.evaluate import chances
from mcnf._core.integers import counts
from mcnf._core.priors import log_conjunction
from mcnf._core.residues import GROUP, efforts, residues
from mcnf.monotone import FAIR
from mcnf.run import Run

type Pairs = list[tuple[int, int]] | None  # whole weights (no, yes) by variable, unless all are 1

_MODULUS_BITS = 62  # each has nearly one more, which far outweighs any rounding in the length of the count
_LEAST_SIZE = 2**15  # of a circuit, for residues to be considered
_TICKS_A_PAIR = 30  # of moduli, to choose them and to combine their residues


def circuit_counts(circuit: Circuit, clauses: Clauses, pairs: Pairs, run: Run, budget: float) -> list[int]:
    """Factors of the weighted count over the variables that are in clauses."""
    if circuit.size >= _LEAST_SIZE:
        bits = np.ones(clauses.num_vars) if pairs is None else np.array([math.log2(sum(pair)) for pair in pairs])
        groups = _groups_for(total := float(bits[clauses.used()].sum()))
        whole, group = efforts(circuit, bits, pairs is not None)
        if groups * group + _TICKS_A_PAIR * (GROUP * groups) ** 2 < whole:
            return [count_by_residues(circuit, clauses, pairs, total, run, budget)]
    return run.call(counts, circuit, pairs, budget=budget, held=8 * circuit.size)


def count_by_residues(
    circuit: Circuit, clauses: Clauses, pairs: Pairs, bits: float, run: Run, budget: float
) -> int:
    """`bits` are those of the weight of all assignments. Without weights, the models may have far fewer."""
    held = 8 * circuit.size
    if pairs is None:
        log_holds, _ = log_conjunction(run.call(chances, circuit, np.tile(FAIR, (clauses.num_vars, 1)), held=held))
        bits += log_holds / math.log(2)
    moduli = _coprime(GROUP * _groups_for(bits), run)
    return _combined(run.call(residues, circuit, pairs, moduli, budget=budget, held=held), moduli, run)


def _groups_for(bits: float) -> int:
    return int(bits) // (_MODULUS_BITS * GROUP) + 1


def _coprime(count: int, run: Run) -> list[int]:
    moduli: list[int] = []
    candidate, product = 2**63 - 1, 1
    while len(moduli) < count:
        run.check()
        if math.gcd(candidate, product) == 1:
            moduli.append(candidate)
            product *= candidate
        candidate -= 2
    return moduli


def _combined(remainders: list[int], moduli: list[int], run: Run) -> int:
    """The least number that leaves them when it is multiplied by 2**64."""
    number, product = 0, 1
    for remainder, modulus in zip(remainders, moduli, strict=True):
        run.check()
        number += product * ((remainder - (number << 64)) * pow(product << 64, -1, modulus) % modulus)
        product *= modulus
    return number
