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
from .precedents import Comparer, Comparison, Houses, Precedents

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
    # For the warnings, by each pattern's key. Asking for the patterns again could mean building them all again.
    most_useful: dict[bytes, tuple[int, ...]]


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
        hints, precedents = self.completion.hints, self.completion.precedents
        hints.check(schema)
        precedents.check(hints)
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
        most_useful: dict[bytes, tuple[int, ...]] = {}
        for (_, rows), part in zip(blocks, parts, strict=True):
            most_useful |= part.most_useful
            fitted[rows], strains[:, rows] = part.fitted, part.strains
            variance[rows] = 0 if part.variance is None else part.variance
        return Completed(fitted, variance if variance.any() else None, strains, most_useful)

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
        hints = values[len(traits) :].reshape(len(self.completion.hints.heights), *marks.shape)
        houses = Houses(marks, hints, fitted - layout.trend(traits), pattern.deviation or 1.0)
        compared = self._comparer.compare(pattern.comparison, houses, nearby, own)
        return Draft(fitted, points, compared, self._comparer.evidence(pattern.comparison, compared), pattern)

    def _alike(self, inputs: Inputs, key: bytes) -> Completed:
        """For houses of which the same features are unknown."""
        pattern, completion = self.pattern(key), self.completion
        anchor, traits = pattern.anchor, self._term.traits
        values = traits.of_house(inputs) if pattern.deviation else traits(inputs)
        centres, factors = anchor.look_up(anchor.checks, inputs)
        strains = pattern.tests @ ((values.take(completion.checked, axis=0) - centres) * factors)
        if not pattern.deviation:
            return Completed(self._whole_estimate(inputs, values), None, strains, {key: pattern.most_useful})
        marks = completion.hints.marks(inputs, values)
        values = np.concatenate([values, *completion.hints(marks)])
        draft = self.draft(pattern, inputs, values, anchor.look_up(anchor.means, inputs), marks)
        shift, spread = completion.correction(draft) if completion.correction else (0.0, np.ones(len(inputs)))
        fitted, variance = draft.fitted + pattern.deviation * shift, np.square(pattern.deviation * spread)
        return Completed(fitted, variance, strains, {key: pattern.most_useful})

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
        return Pattern.of(unknown, self.needs, anchor, completion.slopes, completion.checked, self._comparison(unknown))

    def _comparison(self, unknown: Mask) -> Comparison:
        """A precedent's price is adjusted by a regression of the estimate, less the trend, on the known hints."""
        completion, traits = self.completion, self._term.traits
        slopes, is_known = completion.slopes.copy(), ~(self.needs @ unknown)
        slopes[traits.layout.time] = 0
        has_map = bool(traits.neighbours and traits.neighbours.addressing.coordinates)
        is_on_map = has_map and bool(is_known[traits.layout.neighbours].all())
        # Neighbours share a place, so the hints must not take the credit for it.
        is_held = np.arange(len(is_known)) >= len(slopes)
        is_held[traits.layout.location] = is_held[traits.layout.neighbours] = is_on_map
        covariance, by_value = completion.anchors[-1].covariance[rows := is_known & is_held], np.zeros(len(is_known))
        by_value[rows] = np.linalg.solve(covariance[:, rows], covariance[:, : len(slopes)] @ slopes)
        by_hint = by_value[len(slopes) :].reshape(len(completion.hints.heights), -1)
        return self._comparer.comparison(~unknown[completion.hints.slots], by_hint, is_on_map)
