"""Bringing the numeric features to a common size before they are expanded."""

from functools import cached_property

import numpy as np

from ..data.sales import Inputs, Sales
from ..frozen import Array, Floats, Frozen


def moments(sales: Sales) -> tuple[Floats, Floats]:
    """Each numeric feature's weighted mean and standard deviation, over its known values."""
    means, deviations = np.zeros((2, len(sales.inputs.numbers)))
    total = sales.weight.sum()
    for slot, values in enumerate(sales.inputs.numbers):
        weight, known_total = sales.weight, total
        if np.isnan(sum_of_values := values @ weight):
            known = ~np.isnan(values)
            values, weight = values[known], weight[known]
            sum_of_values, known_total = values @ weight, weight.sum() or 1.0
        means[slot] = sum_of_values / known_total
        deviations[slot] = np.sqrt(np.square(values - means[slot]) @ weight / known_total)
    # What is left of a constant column is rounding, which must not be scaled up into a feature.
    return means, np.where(deviations > 1e-14 * np.abs(means), deviations, 0.0)


class Scaling(Frozen):
    """x ↦ (x − centre) / scale, with an unknown x taken as the training mean."""

    means: Array
    centres: Array
    scales: Array

    @classmethod
    def learn(cls, sales: Sales, *, centred: bool) -> "Scaling":
        """Scales are powers of two, so that dividing by them loses no digit."""
        means, deviations = moments(sales)
        sizes = np.where(deviations > 0, deviations, np.abs(means)) if centred else np.hypot(means, deviations)
        return cls(means=means, centres=means * centred, scales=np.ldexp(1.0, np.frexp(sizes)[1]))

    def __call__(self, inputs: Inputs) -> Floats:
        centres, factors, fills = self._as_columns
        scaled = inputs.numbers - centres
        scaled *= factors
        np.copyto(scaled, fills, where=np.isnan(scaled))
        return scaled

    def filled(self, inputs: Inputs) -> Floats:
        """Unscaled."""
        return np.where(np.isnan(inputs.numbers), self.means[:, None], inputs.numbers)

    @cached_property
    def _as_columns(self) -> tuple[Floats, Floats, Floats]:
        fills = (self.means - self.centres) / self.scales
        return self.centres[:, None], 1 / self.scales[:, None], fills[:, None]
