"""Warnings about rows unlike the training rows, and how much wider their ranges must be."""

from dataclasses import dataclass

import numpy as np

from ..data.features import Feature, Schema
from ..data.sales import MISSING, UNSEEN, Inputs
from ..data.values.dates import YEAR
from ..errors import quoted
from ..frozen import Floats, Integers, Mask
from ..results import Notice
from .attribution import Attribution

# How far a housing market typically moves in a year, as a share of the price: unknowable past the data.
YEARLY_DRIFT = 0.06
# A model is used for months after its newest sale, and a warning on every row would tell nothing.
DAYS_OF_GRACE = 92
# However little a feature seemed to matter, not knowing it adds this share of the error's variance.
_LEAST_DOUBT = 0.05

Flag = tuple[Notice, Integers]  # a warning, and the rows that get it


@dataclass(slots=True)
class Doubts:
    flags: list[Flag]
    variance: Floats  # (n,) to add to the error's, on the fitted scale


class Cautions:
    def __init__(self, schema: Schema, attribution: Attribution, log_target: bool, works_out_unknowns: bool) -> None:
        """A model that `works_out_unknowns` has its own measure of their variance, and has days of grace."""
        self._days_of_grace, self._works_out_unknowns = DAYS_OF_GRACE * works_out_unknowns, works_out_unknowns
        self._whole_levels = np.array(
            [[len(each.levels) - each.prefixes * (not each.is_identifier)] for each in schema.categorical]
        ).reshape(-1, 1)
        parts = attribution.parts
        self._schema, self._log_target = schema, log_target
        self._number_variances = attribution.variances[parts.of_numbers]
        self._code_variances = attribution.variances[parts.of_codes]
        # One stray training value must not vouch for all that lies between it and the rest.
        self._usual = [
            (feature.low, feature.high) if feature.name == schema.sale_date else feature.usual
            for feature in schema.numeric
        ]
        self._lows, self._highs = np.reshape(self._usual, (-1, 2)).T[..., None]

    def ordinary(self, inputs: Inputs) -> Mask:
        """The rows with no number out of range, the sale date apart."""
        beyond = (inputs.numbers < self._lows) | (inputs.numbers > self._highs)
        return ~np.delete(beyond, [] if (date := self._schema.sale_date_slot) is None else date, axis=0).any(axis=0)

    def __call__(
        self, inputs: Inputs, fitted: Floats, spread: Floats, unknown: Mask | None, left_out: Mask | None
    ) -> Doubts | None:
        """None, quickly, in the usual case of nothing to say."""
        numbers = inputs.numbers
        # NaN equals nothing, so this finds the unknown values too.
        unusual = np.minimum(np.maximum(numbers, self._lows), self._highs) != numbers
        no_level = (inputs.codes < 0) | (inputs.codes >= self._whole_levels)
        if left_out is not None:
            unusual &= ~left_out[: len(numbers)]
            no_level &= ~left_out[len(numbers) :]
        if not (np.count_nonzero(unusual) or np.count_nonzero(no_level)):
            return None
        doubts = Doubts([], np.zeros(len(inputs)))

        def flag(where: Mask, feature: Feature, code: str, message: str, variance: Floats | float) -> None:
            if len(rows := np.flatnonzero(where)):
                notice = Notice(code=code, field=feature.name, message=f"{quoted(feature.name)} {message}")
                doubts.flags.append((notice, rows))
                doubts.variance[rows] += (variance + _LEAST_DOUBT * np.square(spread))[rows]

        is_unknown, worked_out = "is unknown, so the estimate is less certain.", self._works_out_unknowns
        for slot in np.flatnonzero(unusual.any(axis=1)):
            feature, values, variance = self._schema.numeric[slot], numbers[slot], self._number_variances[slot]
            blank = unusual[slot] & (np.isnan(values) if unknown is None else unknown[slot])
            flag(blank, feature, "missing_value", is_unknown, variance * (not worked_out))
            low, high = self._usual[slot]
            beyond = np.maximum(low - values, values - high)
            # One whole range beyond the data, a feature's effect is as uncertain as twice its spread.
            variance = variance * np.square(np.minimum(2 * beyond / (high - low or np.inf), 10))
            if slot == self._schema.sale_date_slot:
                years = np.clip(beyond / YEAR, 0, 100)
                variance = years * np.square(YEARLY_DRIFT * (1.0 if self._log_target else fitted)) + variance / 4
                high += self._days_of_grace
                doubts.variance += np.where((values > feature.high) & (values <= high), variance, 0.0)
            below, above = ("before", "after") if feature.type == "date" else ("below", "above")
            for where, side in ((values < low, below), (values > high, above)):
                nearly = "nearly " if feature.body else ""
                message = f"is {side} {nearly}all the training values, so the estimate is an extrapolation."
                flag(where, feature, "out_of_range", message, variance)
        for slot in np.flatnonzero(no_level.any(axis=1)):
            feature, codes = self._schema.categorical[slot], inputs.codes[slot]
            variance, blank = self._code_variances[slot] * (not worked_out), no_level[slot] & (codes == MISSING)
            flag(blank & (not feature.is_identifier), feature, "missing_value", is_unknown, variance)
            unseen, by_prefix = "has a value that no training sale had, so it", no_level[slot] & (codes >= 0)
            fate = "is worked out from the other features" if worked_out else "gets the average effect"
            flag(codes == UNSEEN, feature, "unseen_category", f"{unseen} {fate}.", variance)
            flag(by_prefix, feature, "unseen_category", f"{unseen} goes by those that start like it.", 0.0)
        return doubts
