"""What protection against overdispersion must cost in power on Poisson maps.

Let R_j be the likelihood of null hypothesis j over that of the planted clusters. A test that has
level α_j under each j has, for any λ ≥ 0, power at most

    mean (1 − Σ λ_j R_j)₊ + Σ λ_j α_j,

where the mean is over the planted maps (Neyman and Pearson). The bound holds even for a test that
is told the list of planted shapes and their risks. The weights λ are fitted on other draws.
"""

import numpy as np
from hotspot_models import reported_maps
from scipy import stats
from scipy.optimize import minimize
from scipy.special import logsumexp
from timing import print_table

LEVEL, ALLOWED = 0.05, 0.07
SHAPES, DRAWS = 2000, 4000
RISKS, VARIANCES = (0.04, 0.07, 0.1, 0.15, 0.22, 0.3, 0.5), (1.15, 1.3, 1.6, 2, 4)


def null_ratios(study, maps):
    """The log likelihood of each null hypothesis over the Poisson one, given the total."""
    E, total = study.cases * study.shares, study.cases
    columns = [np.zeros(len(maps))]
    for shape in [
        *(np.full(len(E), 1 / tau**2) for tau in RISKS),
        *(E / (v - 1) for v in VARIANCES),
    ]:
        counts = stats.nbinom(shape[:, None], (shape / (shape + E))[:, None])
        table = counts.logpmf(np.arange(total + 1))
        # The distribution of the total is the convolution of those of the counts.
        spectrum = np.fft.rfft(np.exp(table), 8 * total).prod(axis=0)
        logs = table[np.arange(len(E)), maps.astype(int)].sum(axis=1)
        columns.append(logs - np.log(np.fft.irfft(spectrum)[total]))
    plain = stats.poisson.logpmf(maps, E).sum(axis=1) - stats.poisson.logpmf(total, total)
    return np.column_stack([columns[0], *(column - plain for column in columns[1:])])


def planted_ratios(study, shapes, maps):
    """The log likelihood of the planted clusters, over the Poisson one."""
    logs, offsets = np.zeros((len(study.shares), len(shapes))), []
    for k, rows in enumerate(shapes):
        risk = study.risk(rows)
        logs[rows, k] = np.log(risk)
        offsets.append(-study.cases * np.log1p(study.shares[rows].sum() * (risk - 1)))
    return logsumexp(maps @ logs + offsets, axis=1) - np.log(len(shapes))


def power_bound(ratios, levels):
    """The bound for each map of the second half of `ratios`, with λ from the first half."""
    fitting, fresh = np.split(np.exp(np.minimum(ratios, 50)), 2)

    def bounds(R, logs):
        return np.maximum(1 - R @ np.exp(logs), 0) + np.exp(logs) @ levels

    start = np.full(len(levels), -4.0)
    best = minimize(lambda logs: bounds(fitting, logs).mean(), start, tol=1e-7)
    return bounds(fresh, best.x)


def row(name, study, kinds):
    generator = np.random.default_rng(16)
    shapes = [study.shape(kinds[k % len(kinds)], generator) for k in range(SHAPES)]
    draws = [study.draw(generator, 2 * DRAWS // SHAPES, rows) for rows in shapes]
    maps = np.concatenate(np.swapaxes(draws, 0, 1))
    critical = np.quantile(study.circles.statistics(study.draw(generator, 20_000)), 1 - LEVEL)
    peer = study.circles.statistics(maps[DRAWS:]) > critical
    ratios = null_ratios(study, maps) - planted_ratios(study, shapes, maps)[:, None]
    cells = [name, " and ".join(kinds)]
    for levels in ([LEVEL], [ALLOWED] * ratios.shape[1]):
        gains = power_bound(ratios[:, : len(levels)], np.array(levels)) - peer
        cells.append(f"{gains.mean():+.3f} ± {gains.std() / DRAWS**0.5:.3f}")
    return cells


if __name__ == "__main__":
    print("The most power that any test can have, less that of the circular scan.")
    header = ["Map", "Shapes", "Level .05 on Poisson maps", "Level .07 on overdispersed ones too"]
    maps = {name: study for name, study in reported_maps().items() if len(study.shares) < 200}
    kinds = ("ellipse", "branches"), ("circle",)
    print_table(header, (row(*each, shapes) for shapes in kinds for each in maps.items()))
