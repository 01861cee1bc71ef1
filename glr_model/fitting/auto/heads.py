"""Learning which sales are like a house, by pricing some from the others.

A *head* is a shrunken mean of the other sales' values, under its own relevance for each way in which they differ.
"""

from typing import NamedTuple

import numpy as np

from ...frozen import Floats
from ...solve.descent import descend
from ...terms.neighbours import MOST_SAY, Reals, likeness, restraint

_BATCH = 192
_STIFFNESS = 0.5


class Cases(NamedTuple):
    """Houses, each with some other sales."""

    gaps: Reals  # (n, sales, columns)
    weights: Reals  # (n, 1, sales)
    theirs: Reals  # (n, sales)
    plain: Reals  # (n,) a guess that takes no likeness into account
    targets: Reals  # (n,)


class Heads(NamedTuple):
    """targets ≈ plain_share · plain + Σ mix · head"""

    relevances: Floats  # (heads, columns)
    shrinkages: Floats
    mix: Floats
    plain_share: float


def learn_heads(
    cases: Cases, relevances: Reals, shrinkages: Reals, steps: int, rate: float, random: np.random.Generator
) -> Heads:
    """By descent from the given values, whose logarithms move by about `rate` a step. Large misses count absolutely."""
    start = [np.log(relevances), np.log(shrinkages), np.full(len(shrinkages), 1 / len(shrinkages)), np.full(1, 0.8)]
    scale, stiffness = 1 / (np.abs(cases.targets - cases.plain).mean() + 1e-9), _STIFFNESS / len(cases.targets)

    def slopes(parameters: list[Floats]) -> list[Floats]:
        log_relevances, log_shrinkages, mix, share = (each.astype(np.float32) for each in parameters)
        relevances, shrinkages = np.exp(log_relevances), np.exp(log_shrinkages)
        rows = random.integers(len(cases.targets), size=_BATCH)
        gaps, weights, theirs, plain, targets = (each[rows] for each in cases)
        likenesses, distances = likeness(relevances, gaps, weights)
        kept = restraint(likenesses)
        kernels = likenesses * kept
        support = kernels.sum(axis=2) + shrinkages
        shifts = np.matvec(kernels, theirs) / support
        misses = shifts @ mix + plain * share - targets
        pull = misses / np.sqrt(1 + np.square(misses * scale)) / _BATCH
        by_sum = pull[:, None] * mix / support
        by_kernels = (theirs[:, None] - shifts[..., None]) * by_sum[..., None]
        by_others = MOST_SAY * by_kernels * np.square(1 - kept)
        by_likenesses = by_kernels * kept * kept + by_others.sum(axis=2, keepdims=True) - by_others
        by_gaps = by_likenesses * likenesses / (-2 * distances)
        return [
            (by_gaps @ gaps).sum(axis=0) * relevances + stiffness * (log_relevances - start[0]),
            -(by_sum * shifts).sum(axis=0) * shrinkages + stiffness * (log_shrinkages - start[1]),
            pull @ shifts,
            pull @ plain,
        ]

    log_relevances, log_shrinkages, mix, share = descend(slopes, start, [rate, rate, 0.02, 0.02], steps)
    return Heads(np.exp(log_relevances), np.exp(log_shrinkages), mix, share[0])
