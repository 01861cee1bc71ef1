"""What follows, for jointly normal traits, from which of a house's features are unknown."""

from typing import Annotated, NamedTuple

import numpy as np

from ..data.sales import Inputs
from ..frozen import Array, Axes, Floats, Frozen, Integers, Mask
from .precedents import Comparison

# The standard deviations that a true value may be off for want of the unknown traits, beyond its limit given them all.
_LIMIT_OF_THE_UNKNOWN = 3.5


class Anchor(Frozen):
    """A category, or a number whose few values are like levels. Between those, its tables are broken lines."""

    slot: int | None  # among the numbers, then the categories. The last anchor has none, and one level for every house
    knots: Annotated[Array, Axes("knots")]  # a number's values
    means: Annotated[Array, Axes("values levels")]  # of the traits, and then of the hints
    covariance: Annotated[Array, Axes("values values")]  # about those means
    # For contradictions: each level's mean of the checked traits, and 1 / how widely it spreads in them.
    checks: Annotated[Array, Axes("2 checked levels")]
    limits: Annotated[Array, Axes("checked")]  # how many standard deviations off a true value may be

    def look_up(self, table: Floats, inputs: Inputs) -> Floats:
        """Each house's entry, from a table whose last axis is the levels."""
        if self.slot is None:
            return table
        if not len(self.knots):
            return table.take(inputs.codes[self.slot - len(inputs.numbers)], axis=-1)
        beyond, below = np.modf(np.interp(inputs.numbers[self.slot], self.knots, np.arange(len(self.knots))))
        low, high = (table.take(below.astype(np.intp) + step, axis=-1, mode="clip") for step in (0, 1))
        return low + beyond * (high - low)

    def tests(self, checked: Integers, known: Mask) -> Floats:
        """`Pattern.tests`, where only some of the checked traits are known."""
        tests, covariance = np.zeros((len(checked), len(checked))), self.covariance[checked][:, checked]
        some = strain_tests(covariance[known][:, known])
        # Of each one's variance given the known traits, the share that would be left given them all.
        left = np.square(some.diagonal() / strain_tests(covariance).diagonal()[known])
        limits = np.sqrt(left * np.square(self.limits[known]) + (1 - left) * _LIMIT_OF_THE_UNKNOWN**2)
        tests[np.ix_(known, known)] = some / limits[:, None]
        return tests


class Pattern(NamedTuple):
    unknown: Mask  # (features,)
    hidden: Mask  # (traits,)
    anchor: Anchor
    known: Integers  # among the traits and hints
    gain: Floats  # (hidden, known): the hidden traits' offsets from their means, given the known ones'
    deviation: float  # by which the estimate would move, were the unknown features learned
    usefulness: Floats  # (features,) the variance that learning each would remove
    most_useful: tuple[int, ...]  # the features, in that order
    tests: Floats  # (checked, checked): how far each known trait is from what the others suggest, over its limit
    comparison: Comparison

    @classmethod
    def of(
        cls, unknown: Mask, needs: Mask, anchor: Anchor, slopes: Floats, checked: Integers, comparison: Comparison
    ) -> "Pattern":
        """`needs` is (traits and hints, features). `slopes` give the estimate as a linear function of the traits."""
        lacking, covariance = needs @ unknown, anchor.covariance
        # All that a category's own traits could tell is in its levels' means already.
        told = own_traits(needs, anchor.slot) if anchor.slot is not None and not len(anchor.knots) else False
        hidden, known = lacking[: len(slopes)], np.flatnonzero(~(lacking | told))
        gain, deviation, usefulness = np.zeros((0, len(known))), 0.0, np.zeros(len(unknown))
        if len(rows := np.flatnonzero(hidden)):
            across = covariance[known][:, rows]
            gain = np.linalg.solve(covariance[known][:, known], across).T
            left = covariance[rows][:, rows] - gain @ across
            with_estimate = left @ slopes[rows]
            deviation = max(float(with_estimate @ slopes[rows]), 1e-300) ** 0.5
            # A feature gets the credit for the best trait that needs it alone, or it and the other coordinate.
            removed = np.square(with_estimate / np.sqrt(left.diagonal())) * (needs[rows].sum(axis=1) <= 2)
            usefulness = (needs[rows] * removed[:, None]).max(axis=0)
        return cls(
            unknown,
            hidden,
            anchor,
            known,
            gain,
            deviation,
            usefulness,
            tuple(np.argsort(-usefulness, kind="stable").tolist()),
            anchor.tests(checked, ~hidden[checked]),
            comparison,
        )


def own_traits(needs: Mask, slot: int) -> Mask:
    """Those that need this feature and no other."""
    return needs[:, slot] & (needs.sum(axis=1) == 1)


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
