"""The last stage, for many sales: a few small networks on the traits. Each is tested on a fold that it never sees."""

from dataclasses import replace

import numpy as np

from ...frozen import Floats, Integers
from ...parallel import in_order
from ...solve.descent import on_grid, singles
from ...solve.network import Examples, Plan, Rises, Singles, layers, train
from ...terms import Network
from ...terms.network import Layers, with_ramps
from .first_stage import FirstStage, Stages
from .settings import Settings

_RAMPED = 6
_UNITS = (96, 64, 48)
_USUAL_SALES, _STEPS, _DECAY = 16_000, 450, 0.45
_NEIGHBOURS_LENGTH = 0.45
_FOLDS = 8
_ROWS_WORTH_HOLDING_OUT = 3000
_FEWEST_MEMBERS, _MOST_MEMBERS = 2, 5
_MOST_AXES = 160
_ROWS_AT_ONCE = 4096
_STEPS_UP = 6000
# Of what a number that plainly goes one way adds to the first stage's estimate.
_MOST_TAKEN_BACK = 0.8
# Of a curve that must go one way, the rest is left to the network, which can then make it flatter as well as steeper.
_SHARE_OF_A_HELD_CURVE = 0.5


def with_network(settings: Settings, stage: FirstStage) -> Stages:
    shares, curves = stage.shares.copy(), stage.traits.curves
    shares[stage.traits.layout.curves] = [
        _SHARE_OF_A_HELD_CURVE if slot in settings.directions else 1 for slot in curves.slots
    ]
    whole, stage, sales = stage, replace(stage, shares=shares), stage.sales
    projection, signs, ramped = _axes(whole, settings)
    middle = stage.values.mean(axis=1, keepdims=True)
    size = np.abs(sales.target - whole.estimates).mean()

    def as_inputs(values: Floats) -> Singles:
        blocks = np.array_split(values, values.shape[1] // _ROWS_AT_ONCE + 1, axis=1)
        return np.vstack([singles(with_ramps(projection @ (block - middle), ramped).T) for block in blocks])

    # The loss itself forgives a wild price much, so a suspect's weight need only be lowered a little.
    examples = Examples(
        as_inputs(stage.values),
        singles((sales.target - stage.estimates) / size),
        singles(sales.weight * stage.additive.belief**0.3),
    )
    if settings.directions:
        examples = examples._replace(
            signs=np.r_[signs, np.resize(signs[:ramped], examples.inputs.shape[1] - len(signs))]
        )
    if leanings := {slot: sign for slot, sign in stage.additive.directions.items() if slot not in settings.directions}:
        before, after = _steps_up(stage, leanings, settings.seed)
        rises = Rises(
            np.array([as_inputs(before), as_inputs(after)]),
            singles(_MOST_TAKEN_BACK * stage.shares @ (after - before) / size),
        )
        examples = examples._replace(rises=rises)
    folds = _typical_folds(whole, settings.seed)
    members = int(np.clip(np.ceil(_ROWS_WORTH_HOLDING_OUT * _FOLDS / len(sales)), _FEWEST_MEMBERS, _MOST_MEMBERS))

    # More sales take more steps, though fewer passes; and they need less holding back.
    many = len(sales) / _USUAL_SALES
    plan = Plan(_UNITS, round(_STEPS * many**0.7), _DECAY / many**0.5)

    def member(fold: int) -> tuple[list[Singles], list[Singles], Singles]:
        matrices, offsets = train(examples, np.flatnonzero(folds != fold), plan, settings.seed + fold)
        return matrices, offsets, layers(matrices, offsets, examples.inputs[folds == fold])[-1][:, 0]

    matrices, offsets, outputs = zip(*in_order(member, range(members)), strict=True)
    # A direction must hold exactly, and rounding in single precision could show as a step the wrong way.
    hidden = Layers.of(matrices, offsets, ramped, np.float64 if settings.directions else np.float32)
    term = Network(traits=stage.traits, middle=middle, projection=projection, layers=hidden)
    last, constants = (np.array([each[-1] for each in arrays], dtype=float) for arrays in (matrices, offsets))
    held = np.concatenate([np.flatnonzero(folds == fold) for fold in range(members)])
    additive = stage.additive
    held_out = stage.estimates[held] + size * np.concatenate(outputs)
    held_out -= additive.own_part_of_dense(held) + additive.own_part("trends")[held]
    weights, stage = last.ravel() * size / members, replace(stage, intercept=stage.intercept + constants.mean() * size)
    estimates = stage.estimates + term.total(weights)(term.points(stage.values))
    return Stages(stage, stage.predictor(term, weights), estimates, held_out_rows=held, held_out=held_out)


def _steps_up(stage: FirstStage, leanings: dict[int, int], seed: int) -> tuple[Floats, Floats]:
    """Some houses' traits, before and after one of these numbers moves a knot or two the way that adds value."""
    random, curves = np.random.default_rng(seed), stage.traits.curves
    rows = random.integers(len(stage.sales), size=_STEPS_UP)
    houses = stage.sales.inputs.take(rows)
    before, own = stage.values[:, rows], slice(stage.traits.layout.neighbours.start)
    after = before.copy()
    after[own] -= stage.traits.of_house(houses)[own]
    for index, (slot, sign) in enumerate(leanings.items()):
        knots, values = curves.knots[curves.slots.index(slot)], houses.numbers[slot, index :: len(leanings)]
        positions = np.interp(values, knots, np.arange(len(knots))) + sign * random.uniform(0.5, 2, len(values))
        values[:] = np.interp(positions, np.arange(len(knots)), knots)
    after[own] += stage.traits.of_house(houses)[own]
    return before, after


def _typical_folds(stage: FirstStage, seed: int) -> Integers:
    """Units are dealt at random from each run of a few, in order of residual, so each fold has its share of freaks."""
    sales = stage.sales
    residuals = (sales.target - stage.estimates)[sales.first_of_each_unit()]
    order = np.argsort(on_grid(residuals / np.std(residuals)), kind="stable")
    runs = np.tile(np.arange(_FOLDS), (-(-len(order) // _FOLDS), 1))
    folds = np.empty(len(order), dtype=np.intp)
    folds[order] = np.random.default_rng(seed).permuted(runs, axis=1).ravel()[: len(order)]
    return folds[sales.unit]


def _axes(stage: FirstStage, settings: Settings) -> tuple[Floats, Integers, int]:
    """Rows over the traits, each as long as it is likely to matter; the way in which the estimate must go with each,
    or 0; and how many of the first get ramps."""
    traits, layout, spreads = stage.traits, stage.traits.layout, stage.spreads
    strongest = max(spreads[layout.curves].max(initial=0), spreads[layout.levels].max(initial=0)) or 1.0
    lengths, signs = np.zeros(traits.size), np.zeros(traits.size, dtype=np.intp)
    ramped = stage.strongest(layout.curves)[:_RAMPED]
    lengths[layout.warps] = np.sqrt(spreads[layout.curves] / strongest).clip(0.15)
    lengths[[traits.curves.slots.index(slot) for slot in stage.coordinates if slot in traits.curves.slots]] = 1.0
    # A curve that must go one way is partly the network's to follow.
    lengths[layout.curves] = [0.7 * (slot in settings.directions) for slot in traits.curves.slots]
    lengths[layout.levels] = np.sqrt(spreads[layout.levels] / strongest)
    lengths[layout.blanks], lengths[layout.flags] = spreads[layout.blanks], 0.7 * spreads[layout.flags]
    lengths[layout.neighbours] = _NEIGHBOURS_LENGTH
    lengths[ramped] = lengths[layout.structure] = lengths[layout.location] = 1
    lengths[layout.regions] = lengths[layout.time][1:] = 0.6
    signs[layout.warps] = [settings.directions.get(slot, 0) for slot in traits.curves.slots]
    signs[layout.curves], signs[layout.structure] = np.abs(signs[layout.warps]), bool(settings.directions)
    lengths[spreads == 0] = 0
    others = [row for row in np.argsort(-on_grid(lengths), kind="stable") if lengths[row] > 0.02 and row not in ramped]
    rows = ramped + others[:_MOST_AXES]
    estimate = stage.shares.copy()
    estimate[layout.time] = 0
    axes = np.eye(traits.size)[rows] * (lengths / (spreads + (spreads == 0)))[rows, None]
    axes = np.vstack([axes, estimate / (np.std(estimate @ stage.values) or 1.0)])
    return axes, np.append(signs[rows], signs[layout.structure]), len(ramped)
