"""How often the 95% interval of `estimate` covers a known count, with the sampler working alone."""

from instances import grid, regular, scale_free

import mcnf

FORMULAS = {
    "k=3, degree 3": regular(60, 3, 3),
    "k=2, degree 5, weighted": regular(50, 2, 5, weighted=True),
    "grid, weight 2": mcnf.independent_sets(grid(12), weights=2),
    "hubs": mcnf.independent_sets(scale_free(150)),
    "hubs, matchings of weight 1/4": mcnf.matchings(scale_free(40), weights=0.25),
}
RUNS = 1500

if __name__ == "__main__":
    for name, formula in FORMULAS.items():
        truth = mcnf.count(formula, epsilon=1e-6)
        runs = [mcnf.estimate(formula, seed=seed, method="glauber") for seed in range(RUNS)]
        covered = sum(abs(run.log_estimate - truth.log_estimate) <= 1.96 * run.log_stderr for run in runs)
        print(f"{name:32} {covered / RUNS:.1%} of {RUNS} runs, {sum(run.converged for run in runs)} converged")
