"""Hiding features of the training sales, to see how well they are worked out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.features import name_ranks
from ...data.sales import MISSING
from ...frozen import Floats, Integers, Mask
from ...pricing.completion import Completer
from ...pricing.correction import Draft
from ...solve.descent import on_grid
from .first_stage import Stages


@dataclass(frozen=True)
class Rehearsal:
    """Some training sales, each as it would look had it not been among them."""

    stages: Stages
    rows: Integers
    values: Floats  # (traits and hints, rows)
    lefts: dict[int | None, Floats]  # by anchor: the values, less the mean of their level's other sales

    def trials(
        self, completer: Completer, count: int, size: int, random: np.random.Generator
    ) -> list[tuple[Mask, Integers]]:
        """So many patterns of unknown features, each with `size` sales in which to hide them."""
        patterns = _random_patterns(completer, count, random)
        return [(unknown, random.integers(len(self.rows), size=size)) for unknown in patterns]

    def draft(self, completer: Completer, unknown: Mask, some: Integers) -> Draft:
        first, pattern, sales = self.stages.first, completer.pattern(unknown.tobytes()), self.rows[some]
        inputs, values, numbers = first.sales.inputs.take(sales), self.values[:, some], len(completer.schema.numeric)
        inputs.numbers[unknown[:numbers]], inputs.codes[unknown[numbers:]] = np.nan, MISSING
        means, traits = values - self.lefts[pattern.anchor.slot][:, some], first.traits.of_house(inputs)
        # An unknown level takes its local trend with it.
        values[first.traits.layout.time] = traits[first.traits.layout.time]
        marks = completer.completion.hints.marks(inputs, traits)
        return completer.draft(pattern, inputs, values, means, marks, first.own.take(sales))

    @cached_property
    def estimates(self) -> Floats:
        """With nothing hidden."""
        return self.stages.estimates[self.rows]

    @cached_property
    def prices(self) -> Floats:
        return self.stages.first.sales.target[self.rows]

    def heed(self, deviations: Floats) -> Floats:
        """From 0 to 1, by how much the hidden features matter. Where that is little, it is lost in the noise."""
        return np.square(deviations) / (np.square(deviations) + self._noise)

    @cached_property
    def _noise(self) -> float:
        return float(np.mean(np.square(self.prices - self.estimates)))


def most_useful_first(completer: Completer) -> Integers:
    features = completer.schema.numeric + completer.schema.categorical
    usefulness = completer.pattern(np.ones(len(features), dtype=bool).tobytes()).usefulness
    return np.lexsort((name_ranks(features), -on_grid(usefulness / (usefulness.max() or 1))))


def _random_patterns(completer: Completer, count: int, random: np.random.Generator) -> list[Mask]:
    """From nearly everything unknown to little; in every other one, the most useful features are likelier known."""
    schema, ranks = completer.schema, np.argsort(most_useful_first(completer))
    known = np.geomspace(min(2 / len(ranks), 0.3), 0.9, count)[:, None] * np.ones(len(ranks))
    known[::2] **= np.minimum((ranks + 1) / 8, 1.3)
    patterns = random.random(known.shape)[:, ranks] > known
    if schema.location_slots:
        patterns[:, schema.location_slots[0]] = patterns[:, schema.location_slots[1]]
    if schema.sale_date_slot is not None:
        patterns[:, schema.sale_date_slot] = False
    return [*np.ascontiguousarray(patterns)]
