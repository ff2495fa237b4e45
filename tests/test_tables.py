"""Variable elimination on dense tables, against brute force and exact counts."""

import math
import random
from fractions import Fraction

import pytest
from generators import grid, mixed
from oracles import brute_count
from stages import log_chance, tabled_enclosure

import mcnf
from mcnf._core.cutset import choose_cutset
from mcnf._core.meter import Stopped
from mcnf.arrays import ints
from mcnf.run import Run


@pytest.fixture
def tasks(monkeypatch):
    """The number of tasks each time that some are spread over threads."""
    numbers, spread = [], Run.map

    def spy(run, function, each):
        numbers.append(len(each))
        return spread(run, function, each)

    monkeypatch.setattr(Run, "map", spy)
    return numbers


def bands(seed, count, length, width):
    """Clauses for chains of wide tables, which join at different places in the first. Variables go in order."""
    rng, size, clauses = random.Random(seed), count * length + width, []
    for band in range(count):
        line = [*range(band * length + 1, (band + 1) * length + 1), *range(count * length + 1 + 3 * band, size + 1)]
        for i, x in enumerate(line[:-1]):
            ahead = line[i + 1 : i + 1 + width]
            clauses += [[x, ahead[0]], [x, rng.choice(ahead), ahead[-1]]]
    return [sorted(set(clause)) for clause in clauses], size


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("chance", [Fraction(1, 2), Fraction(9, 10), Fraction(1, 10**4), Fraction(1, 10**40)])
def test_tables_give_both_chances_with_relative_accuracy(seed, chance):
    clauses = [sorted({x % 12 + 1 for x in clause}) for clause in mixed(seed)[0][:20]]
    weights = {sign * x: chance if sign < 0 else 1 - chance for x in range(1, 13) for sign in (1, -1)}
    holds = brute_count(clauses, 12, weights)
    enclosure = tabled_enclosure(mcnf.Formula(clauses, num_vars=12, weights=weights))
    for span, value in (enclosure.log_holds, holds), (enclosure.log_fails, 1 - holds):
        assert span.lo <= math.log(value.numerator) - math.log(value.denominator) + 1e-12 <= span.hi + 2e-12
        assert span.width < 1e-11


@pytest.mark.parametrize("problem", [mcnf.independent_sets, mcnf.dominating_sets])
@pytest.mark.parametrize("weight", [Fraction(2, 3), Fraction(1, 1000), 1000])
def test_tables_of_many_blocks_agree_with_the_exact_count(problem, weight):
    formula = problem(grid(12 if problem is mcnf.independent_sets else 7), weights=weight)
    span = tabled_enclosure(formula).log_holds
    assert span.lo - 1e-11 <= log_chance(formula) <= span.hi + 1e-11
    assert span.width < 1e-10


def test_tables_refuse_weights_that_could_underflow():
    with pytest.raises(Stopped, match="precision"):
        tabled_enclosure(mcnf.independent_sets(grid(4), weights=2**40))


@pytest.mark.parametrize("parts", [1, 25])
def test_tables_by_subtrees_agree_with_the_exact_count(parts, tasks):
    rng, size = random.Random(parts), 10_000 // parts
    edges = [((n, x), (n, rng.randrange(x // 2, x))) for n in range(parts) for x in range(1, size)]
    edges += [((n, rng.randrange(size)), (n, rng.randrange(size))) for n in range(parts) for _ in range(15)]
    formula = mcnf.independent_sets([(x, y) for x, y in edges if x != y], weights=Fraction(2, 3))
    cutset, order, _ = Run().call(choose_cutset, formula._monotone.clauses, 20, 0)
    assert not len(cutset)
    one, three = (tabled_enclosure(formula, order, 16, threads).log_holds for threads in (1, 3))
    assert one == three
    assert min(tasks) > 8
    assert one.lo <= log_chance(formula) + 1e-10 <= one.hi + 2e-10


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("chance", [Fraction(2, 5), Fraction(1, 50)])
def test_tables_in_slices_agree_with_the_exact_count(seed, count, chance, tasks, each_instruction_set):
    clauses, size = bands(seed, count, 36 // count + 12, 18 + seed)
    weights = {sign * x: chance if sign < 0 else 1 - chance for x in range(1, size + 1) for sign in (1, -1)}
    formula = mcnf.Formula(clauses, weights=weights)
    results = each_instruction_set(lambda: tabled_enclosure(formula, ints(range(size)), threads=1))
    found = tabled_enclosure(formula, ints(range(size)), threads=3)
    assert max(tasks) > 1
    assert set(results) == {found}
    holds = mcnf.count(formula, epsilon=0).exact
    for span, value in (found.log_holds, holds), (found.log_fails, 1 - holds):
        assert span.lo <= math.log(value) <= span.hi < span.lo + 1e-11
