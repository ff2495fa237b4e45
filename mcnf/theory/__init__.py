"""Section 3 of the paper as code: why the recursion converges. `count` relies on none of it."""

from mcnf.theory.amortised import Suitable, deficit_change, kappa, suitable_vectors
from mcnf.theory.messages import deficit, message, node_deficits, node_messages
from mcnf.theory.potential import ALPHA, CHI, PSI, F, Phi, Phi_inverse, gradient, l_w, phi
from mcnf.theory.regimes import Regime, regime
from mcnf.theory.search import Lemma20, MaxKappa, check_lemma_20, max_kappa

__all__ = [
    "ALPHA",
    "CHI",
    "PSI",
    "F",
    "Lemma20",
    "MaxKappa",
    "Phi",
    "Phi_inverse",
    "Regime",
    "Suitable",
    "check_lemma_20",
    "deficit",
    "deficit_change",
    "gradient",
    "kappa",
    "l_w",
    "max_kappa",
    "message",
    "node_deficits",
    "node_messages",
    "phi",
    "regime",
    "suitable_vectors",
]
