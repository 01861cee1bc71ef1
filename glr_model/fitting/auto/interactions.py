"""Learning the space in which houses that lie close have similar residuals, and placing bumps in it."""

import numpy as np

from ...data.sales import Sales
from ...frozen import Floats
from ...terms import Categories, Interactions
from ...terms.bumps import Bumps
from ...terms.interactions import Traits
from .additive import Additive
from .centres import average_heights, centres_among
from .curves import curves_on
from .descent import descend, sensitivity

_FEWEST_ROWS = 20
_CENTRES = 800
_MOST_FEATURES = 24
_BLOCK = 320
# With fewer rows, axes are only stretched: mixing them as well would fit noise.
_ROWS_TO_MIX = 3000
_ROWS_TO_STRETCH = 150


def learn_interactions(additive: Additive, sales: Sales, seed: int) -> Interactions | None:
    """None where there are too few sales, or nothing is left to explain."""
    target, weight = additive.adjusted(sales)
    residuals = target - additive.narrow(sales.inputs)
    if len(sales) < _FEWEST_ROWS or np.isinf(additive.trust.threshold):
        return None
    traits = _traits(additive)
    values = traits(sales.inputs)
    middle = values.mean(axis=1, keepdims=True)
    values -= middle
    axes, lengths = _first_axes(additive, values)
    if not len(axes):
        return None
    metric = np.diag(lengths)
    if len(sales) >= _ROWS_TO_STRETCH:
        metric = _learn_metric(axes @ values, lengths, residuals, weight, seed)
    projection = metric @ axes
    points = projection @ values
    centres = centres_among(points, _CENTRES, seed)
    averages = average_heights(Bumps(centres, smooth=True), points)
    return Interactions(traits=traits, middle=middle, projection=projection, centres=centres, averages=averages)


def _traits(additive: Additive) -> Traits:
    slots: tuple[int, ...] = ()
    effects = []
    for term, weights in zip(additive.narrow.terms, additive.narrow.weights, strict=True):
        if isinstance(term, Categories):
            slots, parts = term.slots, zip(term.split(weights), term.shares, strict=True)
            effects = [np.where(shares > 0, part - shares @ part, 0.0) for part, shares in parts]
    return Traits(
        curves=curves_on(additive.scales, log_target=True),
        warps=np.concatenate([[], *(scale.warp for scale in additive.scales)]),
        curve_weights=additive.weights_of("curves"),
        category_slots=np.array(slots, dtype=np.intp),
        level_effects=tuple(effects),
        location=additive.location,
        location_weights=additive.weights_of("location"),
    )


def _first_axes(additive: Additive, values: Floats) -> tuple[Floats, Floats]:
    """Standardised axes as rows over the traits, and a first guess at how much each matters.

    They are the features with the largest effects, the additive estimate, and the place on the map.
    """
    numbers, effects_end = len(additive.scales), len(values) - (2 if additive.location else 0)
    identity, deviations = np.eye(len(values)), values.std(axis=1)
    estimate = identity[numbers:effects_end].sum(axis=0)
    total = np.std(estimate @ values)
    if total < 1e-3 * additive.trust.threshold:
        return identity[:0], np.zeros(0)
    spreads = np.concatenate([additive.curve_spreads(), [0.0], deviations[numbers + 1 : effects_end]]) / total
    chosen = [trait for trait in np.argsort(-spreads.round(9), kind="stable")[:_MOST_FEATURES] if spreads[trait] > 1e-6]
    axes = [*(identity[trait] / deviations[trait] for trait in chosen), estimate / total, *identity[effects_end:] * 0.7]
    lengths = np.concatenate([np.sqrt(spreads[chosen]), [0.7], np.full(len(values) - effects_end, 0.5)])
    return np.array(axes), 2 * lengths / np.linalg.norm(lengths)


def _learn_metric(points: Floats, lengths: Floats, residuals: Floats, weight: Floats, seed: int) -> Floats:
    """The matrix diag(exp(stretch)) · (I + mixing) that makes the residuals most likely under a Matérn process.

    Mixing lets an axis be a contrast of warped features, such as rooms per household.
    """
    size, count = points.shape
    random, mixes = np.random.default_rng(seed), count >= _ROWS_TO_MIX
    weight = weight / weight.mean()
    residuals = residuals / np.sqrt(weight @ np.square(residuals) / count)
    # The parameters are each stretch, the logarithms of the signal's and the noise's variance, and the mixing.
    sizes = [size, 2, size * size]
    start = np.concatenate([np.log(lengths), np.log([0.5, 0.6]), np.zeros(size * size)])
    stiffness = np.repeat([4.0, 0.2, 40.0], sizes) / count

    def metric(parameters: Floats) -> Floats:
        return np.exp(parameters[:size, None]) * (np.eye(size) + parameters[size + 2 :].reshape(size, size))

    def gradient(parameters: Floats) -> Floats:
        matrix, (variance, noise) = metric(parameters), np.exp(parameters[size : size + 2])
        rows = random.choice(count, min(_BLOCK if mixes else 3 * _BLOCK, count), replace=False)
        if len(rows) > _BLOCK:
            # With nearly a centre per sale the bumps can follow fine detail, which only a dense block shows.
            apart = np.linalg.norm(matrix @ (points[:, rows] - points[:, rows[:1]]), axis=0)
            rows = rows[np.argsort(apart.round(6), kind="stable")[:_BLOCK]]
        moved = matrix @ points[:, rows]
        distances = np.sqrt(Bumps(moved, smooth=True).squared_distances(moved))
        decay = variance * np.exp(-distances)
        signal, noises = decay * (1 + distances), noise / weight[rows] + 1e-4 * variance
        by_entry = sensitivity(signal, noises, residuals[rows])
        pairs = by_entry * decay
        by_matrix = 2 * (moved @ pairs - moved * pairs.sum(axis=0)) @ points[:, rows].T
        by_variances = [np.vdot(by_entry, signal), by_entry.diagonal() @ (noise / weight[rows])]
        by_mixing = by_matrix * np.exp(parameters[:size, None])
        slope = np.concatenate([(by_matrix * matrix).sum(axis=1), by_variances, by_mixing.ravel()])
        moved_by = parameters - start
        # The prior holds the stretches to each other, and leaves their common scale nearly free.
        moved_by[:size] -= 0.9 * moved_by[:size].mean()
        return slope / len(rows) + stiffness * moved_by

    rates = np.repeat([0.08, 0.08, 0.02] if mixes else [0.15, 0.15, 0.0], sizes)
    return metric(descend(gradient, start, rates, 240 if mixes else 30))
