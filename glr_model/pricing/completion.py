"""Working out what is unknown of a house from what is known: one stage, before the interactions.

The traits are taken to be jointly normal about the mean of the house's *anchor*: its level in the most telling
category that it gives, such as its zip code. Each unknown trait is replaced by its mean given the known ones, which is
linear in them. So the estimate is smooth, costs one matrix product, and rests on no single sale.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs
from ..frozen import Array, Axes, Floats, Frozen, Integers, Mask
from ..parallel import in_order
from ..terms.predictor import Predictor
from ..terms.traits import OnTraits

_PATTERNS_REMEMBERED = 96
_ROWS_AT_ONCE = 2048


class Anchor(Frozen):
    slot: int | None  # of its category. The last anchor has none, and one level for every house
    means: Annotated[Array, Axes("levels traits")]
    covariance: Annotated[Array, Axes("traits traits")]  # about those means
    # For contradictions: how widely each level spreads in the checked traits, and how far off a true value may be.
    scales: Annotated[Array, Axes("levels checked")]
    limits: Annotated[Array, Axes("checked")]


class Completion(Frozen):
    shares: Annotated[Array, Axes("traits")]  # of each trait in the first stage's estimate
    slopes: Annotated[Array, Axes("traits")]  # of the whole estimate, as a linear function of them
    anchors: tuple[Anchor, ...]
    checked: Annotated[Array, Axes("checked", indexing="traits")]
    # As functions of the estimate, and per standard deviation of what is unknown: how far the price's median lies
    # from the estimate, and how widely the price spreads.
    estimates: Annotated[Array, Axes("bins")]
    shifts: Annotated[Array, Axes("bins")]
    spreads: Annotated[Array, Axes("bins")]


class Pattern(NamedTuple):
    """All that follows from which features are unknown."""

    anchor: Anchor
    hidden: Mask  # (traits, 1)
    gain: Floats  # (traits, traits): completed = mean + gain · (traits − mean)
    deviation: float  # of the estimate, were the unknown features to be learned
    usefulness: Floats  # (features,) the variance that learning each would remove
    tests: Floats  # (checked, checked): how far each known trait is from what the others suggest, over its limit


class Completed(NamedTuple):
    fitted: Floats
    variance: Floats | None  # that the unknown features add
    patterns: list[tuple[Pattern, Integers | slice]]  # and the rows of each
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
        self.needs = np.zeros((term.traits.size, len(schema.features)), dtype=bool)
        for needs, (numbers, codes) in zip(self.needs, term.traits.reads, strict=True):
            needs[[*numbers, *(len(schema.numeric) + slot for slot in codes)]] = True
        # A blank means what it meant in training where blanks were common, but never for a place.
        meant = [
            each.often_blank and slot not in (schema.location_slots or ()) for slot, each in enumerate(schema.numeric)
        ]
        self._blank_is_unknown = ~np.array(meant, dtype=bool)[:, None]
        self.pattern = lru_cache(_PATTERNS_REMEMBERED)(self._pattern)

    def unknown(self, inputs: Inputs, left_out: Mask | None = None) -> Mask:
        """Shape (numeric then categorical features, n). A level that no sale had is as good as unknown."""
        unknown = np.concatenate([np.isnan(inputs.numbers) & self._blank_is_unknown, inputs.codes < 0])
        return unknown if left_out is None else unknown | left_out

    def __call__(self, inputs: Inputs, unknown: Mask) -> Completed:
        if len(inputs) > _ROWS_AT_ONCE:
            return self._in_blocks(inputs, unknown)
        patterns = [(self.pattern(key), rows) for key, rows in alike_columns(unknown)]
        is_whole = len(patterns) == 1 and not patterns[0][0].deviation
        hidden = None if is_whole else patterns[0][0].hidden if len(patterns) == 1 else self.needs @ unknown
        return self.of_traits(self._term.traits(inputs, hidden), inputs.codes, patterns)

    def of_traits(self, traits: Floats, codes: Integers, patterns: list[tuple[Pattern, Integers | slice]]) -> Completed:
        """Completes `traits` in place."""
        completion, count = self.completion, traits.shape[1]
        strains, deviations = np.empty((len(completion.checked), count)), None
        for pattern, rows in patterns:
            anchor = pattern.anchor
            levels = np.zeros(1, dtype=np.intp) if anchor.slot is None else codes[anchor.slot, rows]
            means = anchor.means.take(levels, axis=0).T
            offsets = traits[:, rows] - means
            strains[:, rows] = pattern.tests @ (
                offsets.take(completion.checked, axis=0) / anchor.scales.take(levels, axis=0).T
            )
            if pattern.deviation:
                traits[:, rows] = means + pattern.gain @ offsets
                deviations = np.zeros(count) if deviations is None else deviations
                deviations[rows] = pattern.deviation
        fitted = completion.shares @ traits + self._interactions(self._term.points(traits)) + self.predictor.intercept
        if deviations is None:
            return Completed(fitted, None, patterns, strains)
        shifts, spreads = (
            np.interp(fitted, completion.estimates, each) for each in (completion.shifts, completion.spreads)
        )
        return Completed(fitted + deviations * shifts, np.square(deviations * spreads), patterns, strains)

    def _in_blocks(self, inputs: Inputs, unknown: Mask) -> Completed:
        """Rows of one pattern go together, so that each is worked out once."""
        count, groups = len(inputs), alike_columns(unknown)
        order = np.concatenate([np.arange(count)[rows] for _, rows in groups])
        blocks = np.array_split(order, -(-count // _ROWS_AT_ONCE))
        whole = Completed(np.empty(count), np.zeros(count), [], np.empty((len(self.completion.checked), count)))
        for rows, part in zip(
            blocks, in_order(lambda rows: self(inputs.take(rows), unknown[:, rows]), blocks), strict=True
        ):
            whole.fitted[rows], whole.strains[:, rows] = part.fitted, part.strains
            whole.variance[rows] = 0 if part.variance is None else part.variance  # type: ignore[index]
            whole.patterns.extend((pattern._replace(gain=np.empty(0)), rows[some]) for pattern, some in part.patterns)
        return whole

    def _pattern(self, key: bytes) -> Pattern:
        completion, unknown = self.completion, np.frombuffer(key, dtype=bool)
        known_categories = ~unknown[len(self.schema.numeric) :]
        anchor = next(each for each in completion.anchors if each.slot is None or known_categories[each.slot])
        hidden, covariance = self.needs @ unknown, anchor.covariance
        known, checked = np.flatnonzero(~hidden), np.flatnonzero(~hidden[completion.checked])
        gain, tests = np.diag(~hidden).astype(float), np.zeros((len(completion.checked),) * 2)
        left, deviation, usefulness = np.zeros((0, 0)), 0.0, np.zeros(len(unknown))
        if hidden.any():
            across = covariance[np.ix_(known, hidden)]
            regression = np.linalg.solve(covariance[np.ix_(known, known)], across).T
            gain[np.ix_(hidden, known)] = regression
            left = covariance[np.ix_(hidden, hidden)] - regression @ across
            with_estimate = left @ completion.slopes[hidden]
            deviation = np.sqrt(max(with_estimate @ completion.slopes[hidden], 1e-30))
            # A feature is credited with the best of the traits that need nothing else which is unknown but its pair.
            needs = self.needs[hidden] & unknown
            removed = (
                np.square(with_estimate)
                / left.diagonal()
                * (hidden.nonzero()[0] != self._term.traits.layout.structure.start)
            )
            usefulness = (needs * removed[:, None]).max(axis=0)
        rows = completion.checked[checked]
        tests[np.ix_(checked, checked)] = strain_tests(covariance[np.ix_(rows, rows)]) / anchor.limits[checked, None]
        return Pattern(anchor, hidden[:, None], gain, deviation, usefulness, tests)


def strain_tests(covariance: Floats) -> Floats:
    """Row j gives how many standard deviations trait j lies from its mean given all the others."""
    precision = np.linalg.inv(covariance)
    return precision / np.sqrt(precision.diagonal())[:, None]


def alike_columns(mask: Mask) -> list[tuple[bytes, Integers | slice]]:
    """Each different column, and where it occurs."""
    if mask.shape[1] == 1 or (mask == mask[:, :1]).all():
        return [(mask[:, 0].tobytes(), slice(None))] if mask.shape[1] else []
    keys = np.ascontiguousarray(mask.T).view(f"V{len(mask)}")[:, 0]
    found, which = np.unique(keys, return_inverse=True)
    rows = np.split(np.argsort(which, kind="stable"), np.cumsum(np.bincount(which))[:-1])
    return [*zip(found.tolist(), rows, strict=True)]
