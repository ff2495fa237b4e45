import math

import numpy as np
import pytest
from generators import FANO, regular
from scipy.optimize import minimize

import mcnf
from mcnf import plots, theory


@pytest.mark.parametrize(
    ("delta", "value", "w"),
    [(1, 1.112105, (1,) * 5), (0.9789, 0.999625, (1,) * 5), (0.977537, 0.992684, None), (0.95, 1.160575, (2,) * 5)],
)
def test_the_greatest_kappa_at_the_papers_edge(delta, value, w):
    found = theory.max_kappa(k=3, max_degree=6, delta=delta)
    assert found.value == pytest.approx(value, abs=2e-5)
    assert w in (None, found.w)
    assert theory.kappa(found.w, found.r, k=3, max_degree=6, delta=delta) == found.value


@pytest.mark.parametrize(("max_degree", "delta"), [(6, 0.96), (7, 0.9817)])
def test_a_general_optimiser_finds_nothing_higher(max_degree, delta):
    def peak(w):
        def negated(r):
            return -theory.kappa(w, r, k=3, max_degree=max_degree, delta=delta)

        return -minimize(negated, np.full(sum(w), 0.6), bounds=[(2.0 ** (1 - max_degree), 1)] * sum(w)).fun

    highest = max(map(peak, theory.suitable_vectors(max_degree - 1, 3)))
    assert highest == pytest.approx(theory.max_kappa(k=3, max_degree=max_degree, delta=delta).value, abs=2e-5)


def test_lemma_20_holds_for_degree_6_and_fails_for_7():
    six, seven = (theory.check_lemma_20(k=3, max_degree=degree) for degree in (6, 7))
    assert six.deltas == pytest.approx((0.976132, 0.978973), abs=1e-5)
    assert six.delta == pytest.approx(0.977537, abs=1e-5)
    assert six.tau * theory.ALPHA ** six.depth(0.01) == pytest.approx(0.01, rel=1e-3)
    assert six.depth(0.01) == pytest.approx(51_000, rel=0.02)
    assert theory.max_kappa(k=3, max_degree=6, delta=0.9789, d=6).value == pytest.approx(1.110501, abs=2e-5)
    assert not seven.holds
    assert seven.kappa.value > 1.1


def test_large_arity_and_degree_pass():
    assert 0.652 <= theory.max_kappa(k=200, max_degree=200, delta=0.7 ** (1 / 200)).value <= 0.687


def test_derivatives_match_finite_differences():
    w, r, h = [2, 3, 1], np.random.default_rng(0).uniform(0.1, 1, 6), 1e-6
    assert theory.gradient(w, r) == pytest.approx(
        (theory.F(w, r + h * np.eye(6)) - theory.F(w, r - h * np.eye(6))) / 2 / h
    )
    assert theory.phi(r) == pytest.approx((theory.Phi(r + h) - theory.Phi(r - h)) / 2 / h)
    assert theory.Phi_inverse(theory.Phi(r)) == pytest.approx(r)
    assert theory.F(w, [list(r[:2]), list(r[2:5]), [r[5]]]) == theory.F(w, r)


def test_definitions():
    assert theory.l_w([1, 5, 6, 35, 36, 215, 216]).tolist() == [1, 1, 2, 2, 3, 3, 4]
    vector = theory.Suitable((2, 2, 3, 5, 1), k=4)
    assert (vector.b(2), vector.b(3), vector.b_prime, vector.s.tolist()) == (1, 2, 3, [0, 1, 2, 2, 2, 4])
    with pytest.raises(ValueError, match="1s last"):
        theory.Suitable((1, 2), k=3)


@pytest.mark.parametrize(("k", "max_degree", "seed"), [(3, 6, 0), (3, 6, 1), (3, 4, 2), (4, 4, 3), (5, 3, 4)])
def test_inequality_10_and_remark_12_on_the_kernels_trees(k, max_degree, seed):
    tree = mcnf.ComputationTree(regular(14, k, max_degree, seed), 1, 4)
    deficits = theory.node_deficits(tree, k=k)
    assert deficits[0] == 0 < deficits.max()
    for node in range(tree.num_nodes):
        ends = tree.row_offsets[tree.node_offsets[node] : tree.node_offsets[node + 1] + 1]
        w, children = np.diff(ends).tolist(), slice(ends[0], ends[-1])
        assert 2.0 ** -len(w) * (1 - 1e-12) <= tree.ratios[node] <= 1
        if w:
            assert tree.ratios[node] == pytest.approx(theory.F(w, tree.ratios[children]))
            assert np.all(
                deficits[children] - deficits[node] <= theory.deficit_change(w, k=k, max_degree=max_degree)
            )
    assert theory.node_messages(tree, k=k, delta=0.9) == pytest.approx(0.9**deficits * theory.Phi(tree.ratios))


@pytest.mark.parametrize(
    ("clauses", "guarantee"),
    [
        (regular(300, 3, 6), "Theorem 2"),
        (regular(300, 2, 5), "Liu and Lu"),
        ([[1, *range(200 * i + 2, 200 * i + 202)] for i in range(10)], "Theorem 3"),
        (regular(300, 3, 7), "none"),
        (mcnf.Formula(FANO, weights={1: 1, -1: 9}), "none"),
    ],
)
def test_regimes(clauses, guarantee):
    assert str(theory.regime(clauses)).startswith(guarantee)


def test_pictures_show_their_data(tmp_path):
    figure = plots.plot_tree(
        mcnf.ComputationTree(mcnf.vertex_covers([("$a", "b$", "c"), ("b$", "c", "$^")]), "$a", 2)
    )
    figure.savefig(tmp_path / "tree.png")
    assert "$^ [b$] c" in [text.get_text() for text in figure.axes[0].texts]
    widths = plots.plot_decay(regular(60, 3, 3), 1, 5, tau=1.7).axes[0].lines[1].get_ydata()
    assert np.all(np.diff(widths) < 0)
    upper = plots.plot_bounds(mcnf.refine(FANO, method="decay")).axes[0].lines[0].get_ydata()
    assert upper[-1] == pytest.approx(math.log(64), abs=0.02)
