"""Learning what each feature says alone."""

from typing import NamedTuple

import numpy as np

from ...data.features import Schema, name_ranks
from ...data.values.levels import alphabetical_ranks, groupings
from ...frozen import Floats, Integers
from ...pricing.hints import MARKS_A_UNIT, Hints
from ...solve.descent import on_grid
from ...terms.scales import Scale
from .anchors import Grouped, level_means
from .first_stage import FirstStage

_MOST_FEATURES = 96
_HINTS = 3
_MOST_KNOTS = 17
# In sales: what holds a number's hint at one knot to that at the next.
_STIFFNESS = 5.0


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
    by_name = name_ranks(schema.numeric + schema.categorical)
    chosen = sorted(strengths, key=lambda slot: (-strengths[slot], by_name[slot]))[:_MOST_FEATURES]
    chosen.sort(key=lambda slot: slot >= numbers)
    ranks = {slot: alphabetical_ranks(schema.categorical[slot - numbers]) for slot in chosen if slot >= numbers}

    origins, tables, found = [], [np.zeros((len(subjects), 0))], np.empty((len(subjects), len(chosen), len(rows)))
    for index, slot in enumerate(chosen):
        if slot < numbers:
            # Every sale must have a mark, whether or not it is among the rows.
            marks = nearest(first.values[own[slot][0]] * MARKS_A_UNIT)
            origin, size = 1 - marks.min(), int(np.ptp(marks)) + 3
            table, found[:, index] = _curve(marks[rows] + origin, size, subjects)
        else:
            means, left = level_means(
                Grouped(slot, codes[slot - numbers, rows], groupings(schema.categorical[slot - numbers])), subjects
            )
            # The first mark is for a code that is no level.
            origin, table = 1, np.pad(means[ranks[slot].argsort()].T, ((0, 0), (1, 0)))
            found[:, index] = subjects - left
        origins.append(origin + sum(each.shape[1] for each in tables))
        tables.append(table)
    hints = Hints(
        slots=np.array(chosen, dtype=np.intp),
        number_rows=np.array([own[slot][0] for slot in chosen if slot < numbers], dtype=np.intp),
        category_slots=[slot - numbers for slot in ranks],
        ranks=[*ranks.values()],
        origins=np.array(origins, dtype=np.intp)[:, None],
        lengths=np.array([each.shape[1] for each in tables[1:]], dtype=np.intp),
        heights=np.hstack(tables),
    )
    variances = np.repeat(subjects.var(axis=1), len(chosen))
    return Learned(hints, found.reshape(-1, len(rows)), variances, np.array([strengths[slot] for slot in chosen]))


def nearest(marks: Floats) -> Integers:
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
