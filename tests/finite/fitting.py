"""Goodness of fit, with one threshold for every test of a finite population."""

import numpy as np
from scipy import stats

THRESHOLD = 1e-4


def fit(counts, law):
    """The p-value of Pearson's test. Thin cells are pooled, and a count where the law has none gives 0."""
    counts, expected = np.ravel(counts), np.ravel(law).astype(float) * np.sum(counts)
    if counts[expected == 0].any():
        return 0.0
    thin = expected < 10
    counts, expected = (np.append(x[~thin], x[thin].sum()) for x in (counts, expected))
    cells = expected > 0
    return stats.chi2.sf(((counts - expected)[cells] ** 2 / expected[cells]).sum(), max(cells.sum() - 1, 1))
