"""How much of an estimate is due to each of the user's columns.

Start from a reference house, and change its features to this house's one at a time, noting each step in the
estimate. Do so in both directions along the list of features, and average the two. An interaction between two
features is thereby split equally, which is its Shapley value; with no interactions, each step is simply that
feature's own effect. Finally each feature's average step over the training sales moves into the baseline.
"""

from dataclasses import dataclass

import numpy as np

from .features import Schema
from .frozen import Array, Floats, Frozen, Integers
from .predictor import Predictor
from .sales import UNSEEN, Inputs, Sales

LOCATION = "location"
_VALUES_AT_ONCE = 2**20
_PREDICTIONS_TO_LEARN = 30_000


@dataclass(frozen=True)
class Parts:
    """What an estimate is shared among: each feature, but the coordinates together."""

    names: list[str]
    of_numbers: Integers  # each numeric slot's part
    of_codes: Integers

    @classmethod
    def of(cls, schema: Schema) -> "Parts":
        names = [feature.name for feature in schema.numeric + schema.categorical]
        for slot in schema.location_slots or ():
            names[slot] = LOCATION
        # Sorted, so that the order of a file's columns changes nothing.
        index = {name: position for position, name in enumerate(sorted(set(names)))}
        parts = np.array([index[name] for name in names])
        return cls(list(index), parts[: len(schema.numeric)], parts[len(schema.numeric) :])


class Attribution(Frozen):
    """Each part's step over the training sales, on the fitted scale."""

    baseline: float
    means: Array
    variances: Array

    @classmethod
    def learn(cls, schema: Schema, predictor: Predictor, sales: Sales) -> "Attribution":
        parts = Parts.of(schema)
        size = min(max(_PREDICTIONS_TO_LEARN // (2 * len(parts.names)), 100), 2000, len(sales))
        sample = sales.take(np.arange(size) * len(sales) // size) if size < len(sales) else sales
        reference, steps = _steps(schema, parts, predictor, sample.inputs)
        shares = sample.weight / sample.weight.sum()
        means = steps @ shares
        return cls(
            baseline=reference + means.sum(),
            means=means,
            variances=np.square(steps - means[:, None]) @ shares,
        )

    def importance(self, schema: Schema) -> dict[str, float]:
        """The spread of each part's contribution, as a share of all the spreads; the largest first."""
        spreads = np.sqrt(self.variances)
        shares = zip(Parts.of(schema).names, (spreads / (spreads.sum() or 1.0)).tolist(), strict=True)
        return dict(sorted(shares, key=lambda named: -named[1]))

    def contributions(self, schema: Schema, predictor: Predictor, inputs: Inputs) -> dict[str, Floats]:
        """On the fitted scale, where with `baseline` they add up to h(x)ᵀw."""
        parts = Parts.of(schema)
        steps = _steps(schema, parts, predictor, inputs)[1] - self.means[:, None]
        return {parts.names[part]: steps[part] for part in np.argsort(-self.variances, kind="stable")}


@np.errstate(over="ignore", invalid="ignore")
def _steps(schema: Schema, parts: Parts, predictor: Predictor, inputs: Inputs) -> tuple[float, Floats]:
    """The reference house's estimate, and the steps from it, shape (parts, n)."""
    count = len(parts.names)
    medians = np.array([feature.median for feature in schema.numeric]).reshape(-1, 1, 1)
    # Along a path, stage s has the first s parts changed. With no interactions, one direction is as good as both.
    forward = np.arange(count)[:, None] < np.arange(count + 1)
    paths = [forward] if all(term.is_additive for term in predictor.terms) else [forward, ~forward]
    changed = np.hstack(paths)[..., None]
    block = max(_VALUES_AT_ONCE // (changed.shape[1] * len(schema.features)), 1)
    steps, reference = np.empty((count, len(inputs))), 0.0
    for start in range(0, len(inputs), block):
        some = inputs.take(slice(start, start + block))
        size = changed.shape[1] * len(some)
        numbers = np.where(changed[parts.of_numbers], some.numbers[:, None], medians).reshape(-1, size)
        codes = np.where(changed[parts.of_codes], some.codes[:, None], UNSEEN).reshape(-1, size)
        out, *back = predictor(Inputs(numbers, codes)).reshape(len(paths), count + 1, -1)
        reference = out[0, 0]
        steps[:, start : start + block] = np.diff((out - back[0]) / 2 if back else out, axis=0)
    return reference, steps
