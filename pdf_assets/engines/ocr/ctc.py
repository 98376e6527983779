"""Score spellings against a recogniser's output, by the forward algorithm of CTC."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def likelihoods(odds: NDArray[np.float64], spellings: Sequence[Sequence[int]]) -> NDArray[np.float64]:
    """Give the probability of each spelling, summed over all the ways of laying it along the steps.

    `odds` has a row for each step. Its first column is for no letter, and a spelling numbers the others.
    """
    labels = np.zeros((len(spellings), 2 * max(map(len, spellings)) + 1), int)
    for row, spelling in zip(labels, spellings, strict=True):
        row[1 : 2 * len(spelling) : 2] = spelling
    may_skip = labels[:, 2:] != labels[:, :-2]  # The blank between two letters, unless they are the same.
    reached = np.zeros(labels.shape)
    reached[:, 0] = 1
    for step in odds[:, labels]:
        before, reached = reached, reached.copy()
        reached[:, 1:] += before[:, :-1]
        reached[:, 2:] += before[:, :-2] * may_skip
        reached *= step
    rows, ends = np.arange(len(spellings)), 2 * np.array(list(map(len, spellings)))
    return np.asarray(reached[rows, ends] + reached[rows, ends - 1])
