"""Working out what is unknown of a house from what is known: one stage, before the interactions.

The traits and `Hints` are taken to be jointly normal about the mean of the house's *anchor*: its level in the most
telling category that it gives, such as its zip code, or in a number that acts as one. Each unknown trait is replaced by
its mean given the known ones, which is linear in them. That gives a draft estimate, and `Precedents` say how far from
it similar houses sold. A `Correction`, learned by hiding features of the training sales, weighs it all.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs
from ..frozen import Array, Axes, Floats, Frozen, Mask
from ..parallel import in_order
from ..terms.neighbours import Own
from ..terms.predictor import Predictor
from ..terms.traits import OnTraits
from .correction import Correction, Draft
from .hints import Hints
from .patterns import Anchor, Pattern, alike_columns
from .precedents import Comparer, Houses, Precedents

_PATTERNS_REMEMBERED = 96
_ROWS_AT_ONCE = 1024


class Completion(Frozen):
    intercept: float
    shares: Annotated[Array, Axes("traits")]  # of each trait in the first stage's estimate
    is_exact: bool  # whether those give just what the predictor's additive terms do
    slopes: Annotated[Array, Axes("traits")]  # of the whole estimate, as a linear function of them
    hints: Hints
    precedents: Precedents
    anchors: tuple[Anchor, ...]
    checked: Annotated[Array, Axes("checked", indexing="traits")]  # for contradictions
    correction: Correction | None


class Completed(NamedTuple):
    fitted: Floats
    variance: Floats | None  # that the unknown features add
    strains: Floats  # (checked, n): beyond ±1, a trait contradicts the others


@dataclass
class Completer:
    schema: Schema
    predictor: Predictor
    completion: Completion

    def __post_init__(self) -> None:
        schema, term = self.schema, self.predictor.terms[-1]
        if not isinstance(term, OnTraits) or len(self.completion.shares) != term.traits.size:
            raise ValueError("the completion does not suit the terms")
        self._term, self._interactions = term, term.total(self.predictor.weights[-1][: term.bases])
        hints, marks = self.completion.hints, self.completion.precedents.marks
        if (
            len(marks) != len(hints.slots)
            or max(marks.max(initial=0), hints.origins.max(initial=0)) >= hints.heights.shape[1]
            or len(hints.number_rows) != np.count_nonzero(hints.slots < len(schema.numeric))
            or (self.completion.precedents.trust < 0).any()
        ):
            raise ValueError("the hints do not suit the precedents")
        of_hints = np.eye(len(schema.features), dtype=bool)[np.resize(hints.slots, hints.size)]
        self.needs = np.vstack([term.traits.needs(schema), of_hints])
        self._comparer = Comparer(self.completion.precedents, hints)
        # A blank means what it meant in training where blanks were common, but never for a place.
        self._blank_is_unknown = ~np.array([each.often_blank for each in schema.numeric], dtype=bool)[:, None]
        self._blank_is_unknown[[*(schema.location_slots or ())]] = True
        self.pattern = lru_cache(_PATTERNS_REMEMBERED)(self._pattern)

    def unknown(self, inputs: Inputs, left_out: Mask | None = None) -> Mask:
        """Shape (numeric then categorical features, n). A level that no sale had is as good as unknown."""
        unknown = np.concatenate([np.isnan(inputs.numbers) & self._blank_is_unknown, inputs.codes < 0])
        return unknown if left_out is None else unknown | left_out

    def __call__(self, inputs: Inputs, unknown: Mask) -> Completed:
        groups = alike_columns(unknown)
        if len(groups) == 1 and len(inputs) <= _ROWS_AT_ONCE:
            return self._alike(inputs, groups[0][0])
        count = len(inputs)
        blocks = [
            (key, block)
            for key, some in groups
            for rows in [np.arange(count)[some]]
            for block in np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE))
        ]
        parts = in_order(
            lambda each: self._alike(inputs.take(each[1]), each[0]), blocks, is_large=count > _ROWS_AT_ONCE
        )
        fitted, variance, strains = np.empty(count), np.zeros(count), np.empty((len(self.completion.checked), count))
        for (_, rows), part in zip(blocks, parts, strict=True):
            fitted[rows], strains[:, rows] = part.fitted, part.strains
            variance[rows] = 0 if part.variance is None else part.variance
        return Completed(fitted, variance if variance.any() else None, strains)

    def draft(
        self, pattern: Pattern, inputs: Inputs, values: Floats, means: Floats, marks: Floats, own: Own | None = None
    ) -> Draft:
        """The estimate with each unknown trait at its expected value. `values` are the traits and then the hints, and
        are overwritten; `means` are the anchor's."""
        layout, neighbours, nearby = self._term.traits.layout, self._term.traits.neighbours, None
        traits, hidden = values[: layout.neighbours.stop], pattern.hidden
        if neighbours and not hidden[layout.neighbours.start]:
            traits[layout.neighbours], found = neighbours.in_part(inputs, traits, hidden, own)
            nearby = found if neighbours.addressing.coordinates else None
        traits[hidden] = means[: len(traits)][hidden] + pattern.gain @ (values - means).take(pattern.known, axis=0)
        points = self._term.points(traits)
        fitted = self._estimate(traits, points)
        houses = Houses(marks, values[len(traits) :], fitted - layout.trend(traits), pattern.deviation or 1.0)
        return Draft(fitted, points, self._comparer(pattern.comparison, houses, nearby, own), pattern)

    def _alike(self, inputs: Inputs, key: bytes) -> Completed:
        """For houses of which the same features are unknown."""
        pattern, completion = self.pattern(key), self.completion
        anchor, traits = pattern.anchor, self._term.traits
        values = traits.of_house(inputs) if pattern.deviation else traits(inputs)
        centres, factors = anchor.look_up(anchor.checks, inputs)
        strains = pattern.tests @ ((values.take(completion.checked, axis=0) - centres) * factors)
        if not pattern.deviation:
            return Completed(self._whole_estimate(inputs, values), None, strains)
        marks = completion.hints.marks(inputs, values)
        values = np.concatenate([values, completion.hints(marks)])
        draft = self.draft(pattern, inputs, values, anchor.look_up(anchor.means, inputs), marks)
        shift, spread = completion.correction(draft) if completion.correction else (0.0, np.ones(len(inputs)))
        return Completed(draft.fitted + pattern.deviation * shift, np.square(pattern.deviation * spread), strains)

    def _whole_estimate(self, inputs: Inputs, traits: Floats) -> Floats:
        """What the predictor gives, without working the traits out again."""
        points = self._term.points(traits)
        if self.completion.is_exact:
            return self._estimate(traits, points)
        fitted = sum((effect(inputs) for effect in self.predictor.effects[:-1]), self._interactions(points))
        return fitted + traits[self._term.traits.layout.neighbours][:1].sum(axis=0) + self.predictor.intercept

    def _estimate(self, traits: Floats, points: Floats) -> Floats:
        return self.completion.shares @ traits + self._interactions(points) + self.completion.intercept

    def _pattern(self, key: bytes) -> Pattern:
        completion, unknown = self.completion, np.frombuffer(key, dtype=bool)
        anchor = next(each for each in completion.anchors if each.slot is None or not unknown[each.slot])
        known, slopes = ~unknown[completion.hints.slots], completion.slopes.copy()
        slopes[self._term.traits.layout.time] = 0
        # The estimate, less the trend, is regressed on the known features' first hints.
        covariance = completion.anchors[-1].covariance[rows := len(slopes) + np.flatnonzero(known)]
        of_hints = np.linalg.solve(covariance[:, rows], covariance[:, : len(slopes)] @ slopes)
        comparison = self._comparer.comparison(known, of_hints)
        return Pattern.of(unknown, self.needs, anchor, completion.slopes, completion.checked, comparison)
