"""Categories. Those with too many levels for the Gram matrix are fitted to its residuals instead."""

import numpy as np

from ...data.features import Schema, name_ranks
from ...data.sales import Sales
from ...frozen import Floats, Integers
from ...terms import Categories
from ...terms.predictor import Predictor
from .design import Shape, extended

_MOST_COLUMNS = 1200
_SWEEPS = 4
_ROUNDS = 8


def narrow_and_wide(schema: Schema) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The slots of the narrowest categories that together fit in the Gram matrix, and of the others."""
    sizes = np.array([len(feature.levels) for feature in schema.categorical], dtype=int)
    order = np.lexsort((name_ranks(schema.categorical), sizes))
    fits = np.cumsum(sizes[order]) <= _MOST_COLUMNS
    return tuple(order[fits].tolist()), tuple(order[~fits].tolist())


def level_shapes(categories: Categories, strength: float) -> list[Shape]:
    shapes, start = [], 0
    for shares in categories.shares:
        if np.count_nonzero(shares) > 1:
            shapes.append(Shape("levels", start, np.eye(len(shares))[:, shares > 0], strength))
        start += len(shares)
    return shapes


def plus_wide(schema: Schema, predictor: Predictor, sales: Sales, slots: tuple[int, ...]) -> Predictor:
    """`predictor`, and for each level of the wide categories a shrunken mean of its residuals."""
    if not slots:
        return predictor
    term = Categories.learn(schema, sales, slots)
    residuals = sales.target - predictor(sales.inputs)
    effects = [np.zeros(len(shares) + 2) for shares in term.shares]
    for _ in range(_SWEEPS if len(slots) > 1 else 1):
        for slot, effect in zip(slots, effects, strict=True):
            codes = sales.inputs.codes[slot] + 2
            residuals += effect[codes]
            effect[2:] = _shrunken_means(codes, residuals, sales.weight, len(effect))[2:]
            residuals -= effect[codes]
    weights = np.concatenate([effect[2:] for effect in effects])
    return extended(predictor, term, weights)


def _shrunken_means(codes: Integers, residuals: Floats, weight: Floats, levels: int) -> Floats:
    """The one-way random-effects model, its penalty by MacKay's updates."""
    counts, sums = np.bincount(codes, weight, levels), np.bincount(codes, weight * residuals, levels)
    total, penalty = weight @ np.square(residuals), 3.0
    for _ in range(_ROUNDS):
        means, freedom = sums / (counts + penalty), np.sum(counts / (counts + penalty))
        noise = (total - means @ (2 * sums - counts * means)) / max(len(codes) - freedom, 0.1)
        penalty = np.clip(noise * freedom / max(means @ means, 1e-300), 1e-6, 1e6) if means.any() else 1e6
    return sums / (counts + penalty)
