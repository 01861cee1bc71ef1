"""A house's estimate through every stage: its unknown features, h(x)ᵀw, and its earlier sale."""

from dataclasses import dataclass

import numpy as np

from ..data.features import Schema
from ..data.sales import Inputs
from ..frozen import Floats, Mask
from .attribution import Attribution, contributions_of_known
from .completion import Completed, Completer
from .estimator import Estimator
from .resales import Earlier

LAST_SALE = "last_sale"


@dataclass(slots=True)
class Valued:
    """On the fitted scale."""

    fitted: Floats
    spread: Floats  # σ
    unknown: Mask | None = None  # (numeric then categorical features, n)
    completed: Completed | None = None
    from_last_sale: Floats | None = None  # NaN where there was none


class Valuation:
    def __init__(self, schema: Schema, estimator: Estimator, attribution: Attribution) -> None:
        self._schema, self._estimator, self._attribution = schema, estimator, attribution
        self.completer = Completer(schema, estimator.predictor, estimator.completion) if estimator.completion else None

    def __call__(self, inputs: Inputs, left_out: Mask | None = None) -> Valued:
        estimator = self._estimator
        if not self.completer:
            fitted = estimator.predictor(inputs)
            return Valued(fitted, estimator.ranges.spread(inputs, fitted))
        unknown = self.completer.unknown(inputs, left_out)
        completed = self.completer(inputs, unknown)
        valued = Valued(completed.fitted, estimator.ranges.spread(inputs, completed.fitted), unknown, completed)
        if inputs.earlier is not None and estimator.resales:
            earlier = Earlier.of(estimator.predictor, inputs, valued.fitted, estimator.log_target)
            # The less is known of a house, the larger a surprise is to be expected, and the more of it lasts.
            doubt = 0.0 if completed.variance is None else completed.variance[earlier.rows]
            gains, factors, doubt = estimator.resales(earlier, doubt)
            valued.from_last_sale = np.full(len(inputs), np.nan)
            valued.from_last_sale[earlier.rows] = gains
            valued.fitted[earlier.rows] += gains
            valued.spread[earlier.rows] *= factors
            if completed.variance is not None:
                completed.variance[earlier.rows] = doubt
        return valued

    def usefulness(self) -> dict[str, float]:
        """How much each feature would say of a house of which nothing else is known; nothing, if all must be known."""
        if not self.completer:
            return {}
        features = self._schema.numeric + self._schema.categorical
        amounts = self.completer.pattern(np.ones(len(features), dtype=bool).tobytes()).usefulness
        return {feature.name: amount for feature, amount in zip(features, amounts.tolist(), strict=True)}

    def contributions(
        self, inputs: Inputs, valued: Valued | None = None, left_out: Mask | None = None
    ) -> tuple[Floats, dict[str, Floats]]:
        """Each house's baseline, and what each part adds to it; NaN for a part that was left out."""
        schema, attribution, predictor = self._schema, self._attribution, self._estimator.predictor
        unknown = valued.unknown if valued else self.completer.unknown(inputs) if self.completer else None
        baselines = np.full(len(inputs), attribution.baseline)
        if unknown is None or not unknown.any():
            amounts = attribution.contributions(schema, predictor, inputs)
        else:
            assert self.completer
            parts, partial = attribution.parts, np.logical_or.reduce(unknown)
            steps = np.empty((len(parts.names), len(inputs)))
            if not partial.all():
                whole = attribution.contributions(schema, predictor, inputs.take(~partial))
                steps[:, ~partial] = [whole[name] for name in parts.names]
            found = contributions_of_known(schema, parts, self.completer, inputs.take(partial), unknown[:, partial])
            baselines[partial], steps[:, partial] = found
            known = np.full(steps.shape, left_out is None)
            if left_out is not None:
                np.logical_or.at(known, np.r_[parts.of_numbers, parts.of_codes], ~left_out)
            steps[~known] = np.nan
            amounts = {
                name: steps[part] for name in attribution.importance if known[part := parts.names.index(name)].any()
            }
        if valued and valued.from_last_sale is not None and not np.isnan(valued.from_last_sale).all():
            amounts[LAST_SALE] = valued.from_last_sale + amounts.get(LAST_SALE, 0)
        return baselines, amounts
