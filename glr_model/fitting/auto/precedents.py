"""Keeping the sales as precedents, and learning which shared features make two houses alike in the unknown ones."""

import numpy as np

from ...data.register.market import holds_years
from ...frozen import Integers, Mask
from ...parallel import in_order
from ...pricing.completion import Completer
from ...pricing.precedents import MOST_LISTED, SALES_SEEN, Precedents
from ...solve.descent import on_grid, singles
from .first_stage import FirstStage
from .heads import Cases, learn_heads
from .hints import Learned, nearest
from .rehearsal import Rehearsal

_FEWEST_TO_SINGLE_OUT = 8
# A code that says nothing of the price alone may name a building together with another.
_LEAST_STRENGTH = 0.1
_FIRST_RELEVANCES = np.array([[0.5], [8], [64], [512]], np.float32)
_FIRST_SHRINKAGES = np.array([2, 0.3, 0.3, 0.3], np.float32)
# With less, a sale would keep its whole say until the moment that it left the list.
_LEAST_SHRINKAGE = 0.03
_FEWEST_TO_LEARN_FROM = 3000
# The features after the first so many share one relevance.
_MOST_LEARNED = 12
_PATTERNS, _SALES_A_PATTERN, _STEPS, _RATE = 48, 96, 150, 0.1


def keep_precedents(first: FirstStage, learned: Learned, with_levels: list[int]) -> Precedents:
    """`with_levels` are the slots of the categories, and of the numbers that act as such."""
    hints, neighbours = learned.hints, first.traits.neighbours
    on_map = len(neighbours.sales) if neighbours and neighbours.addressing.coordinates else 0
    rows = first.order[: max(on_map, MOST_LISTED)]
    sales, values = first.sales, first.values
    marks = nearest(hints.marks(sales.inputs, values)).astype(np.min_scalar_type(hints.heights.shape[1])).take(rows, 1)
    is_category = np.arange(len(marks)) >= len(hints.number_rows)
    shares = [counts[counts > 0] / len(rows) for counts in map(np.bincount, marks)]
    entropies = np.array([-each @ np.log(np.maximum(each, _FEWEST_TO_SINGLE_OUT / len(rows))) for each in shares])
    # To share a value means more, the rarer it is and the more the feature says of the price.
    importances = np.maximum(entropies, 0) * np.sqrt(learned.strengths + _LEAST_STRENGTH)
    importances /= importances.max(initial=0) or 1
    return Precedents(
        prices=(sales.target - first.traits.layout.trend(values))[rows],
        trust=singles(sales.weight[rows] * first.additive.belief[rows] ** 0.3),
        marks=marks,
        importances=importances,
        relevances=_FIRST_RELEVANCES.repeat(len(marks) + 1, axis=1),
        shrinkages=_FIRST_SHRINKAGES,
        # Two sales of one level have more in common than two of one size.
        order=np.argsort(-on_grid(importances * (1 + is_category)), kind="stable"),
        has_levels=np.isin(hints.slots, with_levels),
    )


def with_learned_likeness(completer: Completer, rehearsal: Rehearsal, seed: int) -> Precedents:
    precedents, estimates = completer.completion.precedents, rehearsal.estimates
    if len(estimates) < _FEWEST_TO_LEARN_FROM or not np.ptp(estimates):
        return precedents
    # For each of the precedents' columns, the one that is learned. Distance comes last in both.
    learned_as = np.append(np.minimum(precedents.order.argsort(), _MOST_LEARNED), _MOST_LEARNED + 1)
    folding = np.eye(_MOST_LEARNED + 2, dtype=np.float32)[learned_as]

    def hide(trial: tuple[Mask, Integers]) -> Cases:
        draft, some = rehearsal.draft(completer, *trial), trial[1]
        (gaps, weights, moves), how, deviation = draft.precedents, draft.pattern.comparison, draft.pattern.deviation
        # Where little is hidden, the estimate should take only `heed` of a move. Each case is weighted by it too.
        heed, none, spare = rehearsal.heed(np.array(deviation)), (0, 0), (0, SALES_SEEN - moves.shape[1])
        return Cases(
            np.pad(gaps @ (how.shares[:, None] * folding[how.columns]), (none, spare, none)),
            singles(np.pad(weights, (none, none, spare))),
            singles(np.pad(moves, (none, spare)) * heed * np.sqrt(heed)),
            np.zeros(len(some), np.float32),  # with no precedents, the draft stands
            singles((estimates[some] - draft.fitted) / (deviation or 1.0) * np.sqrt(heed)),
        )

    random = np.random.default_rng(seed)
    trials = rehearsal.trials(completer, _PATTERNS, _SALES_A_PATTERN, random)
    cases = Cases(*map(np.concatenate, zip(*in_order(hide, trials), strict=True)))
    first = _FIRST_RELEVANCES.repeat(folding.shape[1], axis=1)
    # The heads' mix is left to the correction, which can vary it from house to house.
    heads = learn_heads(cases, first, _FIRST_SHRINKAGES, _STEPS, _RATE, random)
    # A size must move the estimate gradually, even where houses come in a few sizes. A year may name an estate.
    numeric, slots = completer.schema.numeric, completer.completion.hints.slots.tolist()
    is_gradual = [slot < len(numeric) and not holds_years(numeric[slot]) for slot in slots]
    most = np.where([*is_gradual, False], _FIRST_RELEVANCES.max(), np.inf)
    return precedents.with_fields(
        relevances=singles(np.minimum(heads.relevances[:, learned_as], most)),
        shrinkages=singles(heads.shrinkages + _LEAST_SHRINKAGE),
    )
