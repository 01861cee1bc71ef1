"""The last stage, for few sales: a space in which houses that lie close have similar residuals, and bumps in it."""

from dataclasses import replace

import numpy as np

from ...frozen import Floats
from ...solve.descent import descend, sensitivity
from ...solve.penalised import gram, tune
from ...terms import Interactions
from ...terms.bumps import Bumps
from ...terms.predictor import Predictor
from .additive import as_predictor
from .first_stage import FirstStage, Stages
from .settings import Settings

_FEWEST_ROWS = 20
_FEWEST_ROWS_TO_STRETCH = 150
_FEWEST_CENTRES, _MOST_CENTRES = 400, 1000
_MOST_FEATURES = 24
_BLOCK = 256
_STEPS = 45
_ROUNDS = 4


def with_bumps(settings: Settings, stage: FirstStage) -> Stages:
    """There are none where sales are too few, or nothing is left to explain."""
    axes, lengths = _first_axes(stage, settings.directions)
    if len(stage.sales) < _FEWEST_ROWS or np.isinf(stage.additive.trust.threshold) or not len(axes):
        none = Interactions.learn(stage.traits, stage.values, axes, 0, 0)
        return Stages(stage, stage.predictor(none, np.zeros(0)), stage.estimates)
    residuals, weight = stage.sales.target - stage.estimates, stage.additive.weight
    noise = 1.0
    if len(residuals) >= _FEWEST_ROWS_TO_STRETCH:
        lengths, noise = _stretched(axes @ stage.values, lengths, residuals, weight, settings.seed)
    # Fine detail can be learned only where there is little noise to hide it.
    centres = int(np.clip(round(_FEWEST_CENTRES / noise), _FEWEST_CENTRES, _MOST_CENTRES))
    term = Interactions.learn(stage.traits, stage.values, lengths[:, None] * axes, centres, settings.seed)
    settings.check(stage.additive.posterior.prior.width + term.bases)
    return _jointly(settings, stage, term)


def _jointly(settings: Settings, stage: FirstStage, term: Interactions) -> Stages:
    """The dense terms are fitted again beside the bumps, which can take over part of their work."""
    additive, sales, points = stage.additive, stage.sales, term.points(stage.values)
    dense, before = additive.dense, additive.posterior
    others = stage.estimates - dense(sales.inputs)

    def columns(rows: slice) -> list[Floats]:
        return [*(each.columns(sales.inputs.take(rows)) for each in dense.terms), term.of_points(points[:, rows])]

    prior = before.prior.plus(term.penalty(1.0), term.bases)
    products = gram(columns, sales.target - others - dense.intercept, additive.weight)
    count = len(sales) - (additive.freedom - before.freedom)
    posterior = tune(prior, products, count, _ROUNDS, settings.ridge, np.append(before.strengths, 1.0))
    plain = term.with_fields(traits=term.traits.with_fields(neighbours=None))
    whole = as_predictor([*dense.terms, plain], posterior, dense.intercept, additive.directions)
    dense = Predictor(terms=whole.terms[:-1], weights=whole.weights[:-1], intercept=whole.intercept)
    added = others + dense(sales.inputs)
    # For a partly known house, the change is taken to be linear in the traits, as it nearly is.
    sizes, means = np.where(stage.spreads > 0, stage.spreads, 1.0), stage.values.mean(axis=1)
    scaled, change = (stage.values - means[:, None]) / sizes[:, None], added - stage.estimates
    slopes = np.linalg.solve(scaled @ scaled.T + 1e-3 * len(sales) * np.eye(len(scaled)), scaled @ change) / sizes
    near = replace(stage, shares=stage.shares + slopes, intercept=stage.intercept + change.mean() - slopes @ means)
    predictor = stage.refitted(dense).predictor(term, whole.weights[-1])
    return Stages(near, predictor, added + term.total(whole.weights[-1])(points), is_exact=False)


def _first_axes(stage: FirstStage, directions: dict[int, int]) -> tuple[Floats, Floats]:
    """Standardised axes as rows over the traits, and a first guess at how much each matters.

    They are the features with the largest effects, the first stage's estimate, and the place on the map. A number
    that must go one way is in none of them, since a bump would turn it back.
    """
    traits, layout, spreads = stage.traits, stage.traits.layout, stage.spreads
    identity, estimate = np.eye(traits.size), stage.shares.copy()
    estimate[layout.curves] = estimate[layout.time] = 0
    estimate[layout.structure] = not directions
    total = np.std(estimate @ stage.values)
    effects = np.zeros(traits.size)
    effects[layout.warps] = spreads[layout.curves] * [slot not in directions for slot in traits.curves.slots]
    effects[layout.levels], effects[layout.location][:1] = spreads[layout.levels], spreads[layout.location][:1]
    effects[layout.time][1:], effects[layout.neighbours][:1] = spreads[layout.time][:1], spreads[layout.neighbours][:1]
    if total < 1e-3 * stage.additive.trust.threshold:
        return identity[:0], np.zeros(0)
    chosen = [
        row
        for row in np.argsort(-effects, kind="stable")[:_MOST_FEATURES]
        if min(effects[row] / total, spreads[row]) > 1e-6
    ]
    place = identity[layout.location][1:] * 0.7
    axes = np.array([*(identity[row] / spreads[row] for row in chosen), estimate / total, *place])
    lengths = np.concatenate([np.sqrt(effects[chosen] / total), [0.7], np.full(len(place), 0.5)])
    return axes, 2 * lengths / np.linalg.norm(lengths)


def _stretched(points: Floats, lengths: Floats, residuals: Floats, weight: Floats, seed: int) -> tuple[Floats, float]:
    """The axes' lengths and the noise, as a share of the variance, that best suit the residuals to a Matérn process."""
    count, random, weight = len(residuals), np.random.default_rng(seed), weight / weight.mean()
    points = points - points.mean(axis=1, keepdims=True)
    residuals = residuals / np.sqrt(weight @ np.square(residuals) / count)
    start = [np.log(lengths), np.log([0.5, 0.6])]

    def slopes(logarithms: list[Floats]) -> list[Floats]:
        stretches, (variance, noise) = np.exp(logarithms[0]), np.exp(logarithms[1])
        # With nearly a centre per sale the bumps can follow fine detail, which only a dense block of sales shows.
        rows = random.choice(count, min(3 * _BLOCK, count), replace=False)
        apart = np.linalg.norm(stretches[:, None] * (points[:, rows] - points[:, rows[:1]]), axis=0)
        rows = rows[np.argsort(apart.round(6), kind="stable")[:_BLOCK]]
        moved, noises = stretches[:, None] * points[:, rows], noise / (weight[rows] + 1e-12)
        distances = np.sqrt(Bumps(moved, smooth=True).squared_distances(moved))
        decay = variance * np.exp(-distances)
        signal = decay * (1 + distances)
        by_entry = sensitivity(signal, noises + 1e-4 * variance, residuals[rows])
        pairs = by_entry * decay
        by_stretch = 2 * np.vecdot(moved @ pairs - moved * pairs.sum(axis=0), moved)
        by_variances = np.array([np.vdot(by_entry, signal), by_entry.diagonal() @ noises])
        # The prior holds the stretches to each other, and leaves their common scale nearly free.
        stretched, shifted = logarithms[0] - start[0], logarithms[1] - start[1]
        priors = 4 * (stretched - 0.9 * stretched.mean()), 0.2 * shifted
        return [by_stretch / len(rows) + priors[0] / count, by_variances / len(rows) + priors[1] / count]

    stretches, (_, noise) = map(np.exp, descend(slopes, start, [0.15, 0.15], _STEPS))
    return stretches, noise
