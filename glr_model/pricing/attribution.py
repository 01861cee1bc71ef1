"""How much of an estimate is due to each of the user's columns.

Start from a reference house, and change its features to this house's one at a time, noting each step in the
estimate. Do so in both directions along the list of features, and average the two. An interaction between two
features is thereby split equally, which is its Shapley value; with no interactions, each step is simply that
feature's own effect. Finally each feature's average step over the training sales moves into the baseline.
"""

from functools import cached_property
from typing import Annotated

import numpy as np

from ..data.features import Schema
from ..data.sales import UNSEEN, Inputs, Sales
from ..frozen import Array, Axes, Floats, Frozen, Integers, Mask
from ..parallel import slices
from ..terms.base import Effect
from ..terms.predictor import Predictor
from .completion import Completer
from .estimator import LARGEST_ESTIMATE
from .patterns import alike_columns

LOCATION = "location"
_VALUES_AT_ONCE = 2**20
_PREDICTIONS_TO_LEARN = 30_000


class Parts(Frozen):
    """What an estimate is shared among: each feature, but the coordinates together."""

    names: tuple[str, ...]
    number_parts: tuple[int, ...]  # each numeric slot's part
    code_parts: tuple[int, ...]

    @classmethod
    def of(cls, schema: Schema) -> "Parts":
        names = [feature.name for feature in schema.numeric + schema.categorical]
        slots = schema.location_slots or ()
        others = {name for slot, name in enumerate(names) if slot not in slots}
        place = LOCATION
        while place in others:
            place += " (coordinates)"
        for slot in slots:
            names[slot] = place
        # Sorted, so that the order of a file's columns changes nothing.
        index = {name: position for position, name in enumerate(sorted(set(names)))}
        parts = [index[name] for name in names]
        return cls(names=[*index], number_parts=parts[: len(schema.numeric)], code_parts=parts[len(schema.numeric) :])

    @cached_property
    def of_numbers(self) -> Integers:
        return np.array(self.number_parts, dtype=np.intp)

    @cached_property
    def of_codes(self) -> Integers:
        return np.array(self.code_parts, dtype=np.intp)


class Attribution(Frozen):
    """Each part's step over the training sales, on the fitted scale."""

    parts: Parts
    baseline: float
    means: Annotated[Array, Axes("parts")]
    variances: Annotated[Array, Axes("parts")]

    @classmethod
    def learn(cls, schema: Schema, predictor: Predictor, sales: Sales) -> "Attribution":
        parts = Parts.of(schema)
        size = min(max(_PREDICTIONS_TO_LEARN // (2 * len(parts.names)), 100), 2000, len(sales))
        sample = sales.take(sales.order[np.arange(size) * len(sales) // size]) if size < len(sales) else sales
        reference, steps = _steps(schema, parts, predictor, sample.inputs)
        shares = sample.weight / sample.weight.sum()
        means = steps @ shares
        return cls(
            parts=parts,
            baseline=reference + means.sum(),
            means=means,
            variances=np.square(steps - means[:, None]) @ shares,
        )

    @cached_property
    def importance(self) -> dict[str, float]:
        """The spread of each part's contribution, as a share of all the spreads; the largest first."""
        spreads = np.sqrt(self.variances)
        shares = zip(self.parts.names, (spreads / (spreads.sum() or 1.0)).tolist(), strict=True)
        return dict(sorted(shares, key=lambda named: -named[1]))

    def contributions(self, schema: Schema, predictor: Predictor, inputs: Inputs) -> dict[str, Floats]:
        """On the fitted scale, where with `baseline` they add up to h(x)ᵀw."""
        steps = _steps(schema, self.parts, predictor, inputs)[1] - self.means[:, None]
        return {self.parts.names[part]: steps[part] for part in np.argsort(-self.variances, kind="stable")}


def contributions_of_known(
    schema: Schema, parts: Parts, completer: Completer, inputs: Inputs, unknown: Mask
) -> tuple[Floats, Floats]:
    """For houses with unknown features: each one's baseline, and the steps from it, shape (parts, n).

    The reference house is as unknown as the house is, and its levels and place are unknown too.
    """
    steps, baselines = np.zeros((len(parts.names), len(inputs))), np.empty(len(inputs))
    owners = np.r_[parts.of_numbers, parts.of_codes]
    reference = reference_houses(schema, 1)
    reference.numbers[[*(schema.location_slots or ())]] = np.nan
    for key, some in alike_columns(unknown):
        hidden, rows = np.frombuffer(key, dtype=bool)[:, None], np.arange(len(inputs))[some]
        moving = np.unique(owners[~hidden[:, 0]])

        def estimate(houses: Inputs, hidden: Mask = hidden) -> Floats:
            return completer(houses, completer.unknown(houses, hidden)).fitted

        baselines[rows] = estimate(reference)
        for block in slices(len(rows), _VALUES_AT_ONCE // (2 * (len(moving) + 1) * len(owners))):
            steps[np.ix_(moving, rows[block])] = _steps_both_ways(
                parts, moving, estimate, reference, inputs.take(rows[block])
            )
    return baselines, steps


def reference_houses(schema: Schema, count: int) -> Inputs:
    """Copies of a house with every number at its median, and the average effect of every category."""
    medians = np.array([feature.median for feature in schema.numeric]).reshape(-1, 1)
    return Inputs(medians.repeat(count, axis=1), np.full((len(schema.categorical), count), UNSEEN))


@np.errstate(over="ignore", invalid="ignore")
def _steps(schema: Schema, parts: Parts, predictor: Predictor, inputs: Inputs) -> tuple[float, Floats]:
    """The reference house's estimate, and the steps from it, shape (parts, n)."""
    reference = reference_houses(schema, 1)
    steps, mixed = np.zeros((len(parts.names), len(inputs))), []
    for term, weights in zip(predictor.terms, predictor.weights, strict=True):
        owners = [*parts.of_numbers[[*term.reads.numbers]], *parts.of_codes[[*term.reads.codes]]]
        if (effects := term.by_feature(weights)) is None:
            mixed.append((term, weights))
            continue
        start = effects(reference)
        for rows in slices(len(inputs), _VALUES_AT_ONCE // (10 * len(schema.features))):
            for owner, step in zip(owners, effects(inputs.take(rows)) - start, strict=True):
                steps[owner, rows] += step
    if mixed:
        terms, all_weights = zip(*mixed, strict=True)
        rest = Predictor(terms=terms, weights=all_weights, intercept=0.0)
        for rows in slices(len(inputs), _VALUES_AT_ONCE // (2 * len(parts.names) * len(schema.features))):
            steps[:, rows] += _steps_both_ways(parts, np.arange(len(parts.names)), rest, reference, inputs.take(rows))
    return predictor(reference)[0], steps


def _steps_both_ways(parts: Parts, moving: Integers, predictor: Effect, reference: Inputs, inputs: Inputs) -> Floats:
    """Those of the `moving` parts."""
    count = len(moving)
    # On the way out, stage s has the first s parts changed; on the way back, all the others.
    outward = np.searchsorted(moving, np.arange(len(parts.names)))[:, None] < np.arange(count + 1)
    changed, size = np.hstack([outward, ~outward])[:, None], 2 * (count + 1) * len(inputs)
    numbers = np.where(changed[parts.of_numbers], inputs.numbers[..., None], reference.numbers[..., None])
    codes = np.where(changed[parts.of_codes], inputs.codes[..., None], reference.codes[..., None])
    estimates = predictor(Inputs(numbers.reshape(-1, size), codes.reshape(-1, size)))
    out, back = estimates.reshape(-1, 2, count + 1).transpose(1, 2, 0)
    steps = np.diff(out - back, axis=0) / 2
    # A map can overflow on a house that is half one and half the other. Its numbers then share the change equally.
    lost = ~(np.abs(steps) < LARGEST_ESTIMATE).all(axis=0)
    numeric = np.isin(moving, parts.of_numbers)
    steps[:, lost] = np.outer(numeric / max(numeric.sum(), 1), (out[-1] - out[0])[lost])
    return steps
