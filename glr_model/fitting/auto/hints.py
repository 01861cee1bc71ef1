"""Learning what each feature says alone, and keeping the sales as precedents in those terms."""

from typing import NamedTuple

import numpy as np

from ...data.features import Schema, name_ranks
from ...data.values.levels import groupings
from ...frozen import Floats, Integers
from ...pricing.hints import MARKS_A_UNIT, Hints
from ...pricing.precedents import MOST_LISTED, Precedents
from ...solve.descent import on_grid, singles
from ...terms.scales import Scale
from .anchors import Grouped, level_means
from .first_stage import FirstStage

_MOST_FEATURES = 96
_HINTS = 3
_MOST_KNOTS = 17
# In sales: what holds a number's hint at one knot to that at the next.
_STIFFNESS = 5.0
_FEWEST_TO_SINGLE_OUT = 8


class Learned(NamedTuple):
    hints: Hints
    values: Floats  # (hints, sales): as each sale would have them, had it not been among the sales
    variances: Floats  # (hints,) of what each is a hint of
    strengths: Floats  # (features,) how closely each follows the price, from 0 to 1


def learn_hints(schema: Schema, first: FirstStage, rows: Integers, estimates: Floats) -> Learned:
    """From the sales in `rows`, whose `estimates` are less the trend."""
    traits, layout, values, codes = first.traits, first.traits.layout, first.values[:, rows], first.sales.inputs.codes
    subjects, numbers = _subjects(first, values, estimates), len(schema.numeric)
    # By slot, the traits that stand for a feature: the first gives a number its marks.
    own = {slot: [row, layout.curves.start + row] for row, slot in enumerate(traits.curves.slots)}
    own |= {numbers + slot: [row] for row, slot in enumerate(first.categories.slots, layout.levels.start)}
    closeness = np.abs(values @ subjects[0]) / (first.spreads * np.linalg.norm(subjects[0]) * len(rows) ** 0.5 + 1e-300)
    strengths = {
        slot: float(on_grid(closeness[some].max())) for slot, some in own.items() if slot not in first.coordinates
    }
    ranks = name_ranks(schema.numeric + schema.categorical)
    chosen = sorted(strengths, key=lambda slot: (-strengths[slot], ranks[slot]))[:_MOST_FEATURES]
    chosen.sort(key=lambda slot: slot >= numbers)

    origins, tables, found = [], [np.zeros((len(subjects), 1))], np.empty((len(subjects), len(chosen), len(rows)))
    for index, slot in enumerate(chosen):
        if slot < numbers:
            # Every sale must have a mark, whether or not it is among the rows.
            marks = _nearest(first.values[own[slot][0]] * MARKS_A_UNIT)
            origin, size = 1 - marks.min(), int(np.ptp(marks)) + 3
            table, found[:, index] = _curve(marks[rows] + origin, size, subjects)
        else:
            means, left = level_means(
                Grouped(slot, codes[slot - numbers, rows], groupings(schema.categorical[slot - numbers])), subjects
            )
            # The codes of a blank and of an unseen level are below zero.
            origin, table, found[:, index] = 2, np.pad(means.T, ((0, 0), (2, 0))), subjects - left
        origins.append(origin + sum(each.shape[1] for each in tables))
        tables.append(table)
    hints = Hints(
        slots=np.array(chosen, dtype=np.intp),
        number_rows=np.array([own[slot][0] for slot in chosen if slot < numbers], dtype=np.intp),
        origins=np.array(origins, dtype=np.intp)[:, None],
        heights=np.hstack(tables),
    )
    variances = np.repeat(subjects.var(axis=1), len(chosen))
    return Learned(hints, found.reshape(-1, len(rows)), variances, np.array([strengths[slot] for slot in chosen]))


def keep_precedents(first: FirstStage, learned: Learned, with_levels: list[int]) -> Precedents:
    """`with_levels` are the slots of the categories, and of the numbers that act as such."""
    hints, neighbours = learned.hints, first.traits.neighbours
    on_map = len(neighbours.sales) if neighbours and neighbours.addressing.coordinates else 0
    rows = first.order[: max(on_map, MOST_LISTED)]
    sales, values = first.sales.take(rows), first.values[:, rows]
    marks = _nearest(hints.marks(sales.inputs, values)).astype(np.min_scalar_type(hints.heights.shape[1]))
    is_category = np.arange(len(marks)) >= len(hints.number_rows)
    shares = [counts[counts > 0] / len(rows) for counts in map(np.bincount, marks)]
    entropies = np.array([-each @ np.log(np.maximum(each, _FEWEST_TO_SINGLE_OUT / len(rows))) for each in shares])
    # To share a value means more, the rarer it is and the more the feature says of the price.
    relevances = np.maximum(entropies, 0) * np.sqrt(learned.strengths)
    relevances /= relevances.max(initial=0) or 1
    return Precedents(
        prices=sales.target - first.traits.layout.trend(values),
        trust=singles(sales.weight * first.additive.belief[rows] ** 0.3),
        marks=marks,
        relevances=relevances,
        # Two sales of one level have more in common than two of one size.
        order=np.argsort(-on_grid(relevances * (1 + is_category)), kind="stable"),
        has_levels=np.isin(hints.slots, with_levels),
    )


def _nearest(marks: Floats) -> Integers:
    """The odd offset keeps simple fractions clear of the points where rounding is in doubt."""
    return np.rint(marks + 1e-3 / np.pi).astype(np.intp)


def _subjects(first: FirstStage, values: Floats, estimates: Floats) -> Floats:
    """What the hints are of: the estimate, and the chief other ways in which houses' effects vary together."""
    rows = np.setdiff1d(np.flatnonzero(first.shares * first.spreads), np.r_[first.traits.layout.time])
    effects = values[rows] * first.shares[rows, None]
    effects -= effects.mean(axis=1, keepdims=True)
    # Part of the way to equal sizes, so that the weaker features are spoken of too.
    effects /= np.sqrt(effects.std(axis=1, keepdims=True) + 1e-300)
    ways = np.linalg.eigh(effects @ effects.T)[1].T[::-1][1:_HINTS]
    return np.vstack([estimates - estimates.mean(), ways @ effects])


def _curve(marks: Integers, size: int, subjects: Floats) -> tuple[Floats, Floats]:
    """A broken line through the subjects, at each mark; and at each sale's, had it been fitted without that sale."""
    scale = Scale.learn(marks.astype(float), _MOST_KNOTS)
    knots = scale.knots if scale else marks[:1]
    basis = np.array([np.interp(np.arange(size), knots, unit) for unit in np.eye(len(knots))])
    steps, counts = np.diff(np.eye(len(knots)), axis=0), np.bincount(marks, minlength=size)
    smoother = np.linalg.solve(basis * counts @ basis.T + _STIFFNESS * steps.T @ steps, basis)
    table = np.array([np.bincount(marks, each, size) for each in subjects]) @ basis.T @ smoother
    leverages, fitted = np.minimum(np.vecdot(basis.T, smoother.T), 0.9)[marks], table[:, marks]
    return table, fitted - (subjects - fitted) * leverages / (1 - leverages)
