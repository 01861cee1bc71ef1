"""Putting every candidate through the same folds, by the cheapest route that gives a refit's result."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..data.sales import Training
from ..errors import GLRError, InvalidOption
from ..fitting.auto.codes import with_prefixes
from ..fitting.cross_validation import Refit, cross_validate, mean_error
from ..fitting.family import Family, largest_family
from ..fitting.folds import Plan
from ..limits import Limits
from ..options import AutoMap, CompareOptions, EstimatorOptions, FitOptions, NamedMap, PolynomialMap
from ..progress import Progress, within
from ..terms.polynomial import degree_of, has_interactions
from .learners import Learner, Outcome, in_five_refits

Map = NamedMap | AutoMap

# For a candidate that repeats its own search in each.
_FEWEST_RESAMPLES = 2
# For the progress bar: about how many named maps take as long as `auto`.
_AUTO_EFFORT = 100


@dataclass(frozen=True)
class Contest:
    training: Training
    plan: Plan
    options: CompareOptions
    limits: Limits

    def run(self, maps: list[Map], progress: Progress) -> list[Outcome | GLRError]:
        batches: dict[object, list[Map]] = {}
        for each in maps:
            if each not in (batch := batches.setdefault(self._kinship(each), [])):
                batch.append(each)
        efforts = [_AUTO_EFFORT if isinstance(batch[0], AutoMap) else len(batch) for batch in batches.values()]
        edges = np.cumsum([0, *efforts]) / sum(efforts)
        results: dict[str, Outcome | GLRError] = {}
        for batch, start, stop in zip(batches.values(), edges, edges[1:], strict=False):
            progress(float(start), f"Refitting {batch[0].kind!r}")
            for each, result in self._outcomes(batch, within(progress, start, stop)):
                results[repr(each)] = _checked(result)
        return [results[repr(each)] for each in maps]

    def refit(self, feature_map: NamedMap) -> Refit:
        return (self._family([feature_map]) if self._is_fixed(feature_map) else self._learner(feature_map)).refit

    def _outcomes(self, batch: list[Map], progress: Progress) -> Iterator[tuple[Map, Outcome | GLRError]]:
        if not (fixed := [each for each in batch if not isinstance(each, AutoMap) and self._is_fixed(each)]):
            try:
                yield batch[0], self._afresh(batch[0], progress)
            except GLRError as error:
                yield batch[0], error
        for family in largest_family(fixed, self._family):
            if isinstance(family, Family):
                yield from zip(family.maps, self._together(family), strict=True)
            else:
                yield family

    def _together(self, family: Family) -> list[Outcome]:
        plan = self.plan
        errors, variances = cross_validate(
            family.refit, plan, family.resamples, np.array(family.n_weights) * (not self.options.ridge)
        )
        train = mean_error(family.refit([plan.everything]), plan, np.arange(len(plan.sales)))
        return list(map(Outcome, family.n_weights, errors, variances.tolist(), train.tolist()))

    @np.errstate(over="ignore", invalid="ignore")
    def _afresh(self, feature_map: Map, progress: Progress) -> Outcome:
        learner, plan = self._learner(feature_map), self.plan
        if isinstance(feature_map, AutoMap):
            return in_five_refits(learner, progress)
        estimator = learner.fit(rows := np.arange(len(plan.sales)))
        train = np.average(learner.squared_errors(estimator, rows), weights=plan.sales.weight)
        errors, variances = cross_validate(learner.refit, plan, _FEWEST_RESAMPLES)
        return Outcome(learner.n_weights(estimator), errors[0], float(variances[0]), float(train))

    def _is_fixed(self, feature_map: NamedMap) -> bool:
        """Whether least squares is all that it learns from the target, which for a logarithm must be positive."""
        transform, positive = self.options.target_transform, self.training.schema.target.low > 0
        searches = isinstance(feature_map, PolynomialMap) and feature_map.degree == "auto"
        plain = transform in (None, "none") or (transform == "log" and positive)
        return plain and not searches and self.options.ridge != "auto"

    def _kinship(self, feature_map: Map) -> object:
        """Equal for maps that can be one `Family`."""
        if isinstance(feature_map, AutoMap) or not self._is_fixed(feature_map) or not degree_of(feature_map):
            return repr(feature_map)
        return has_interactions(feature_map)

    def _family(self, maps: list[NamedMap]) -> Family:
        log_target = self.options.target_transform == "log"
        return Family(self.training, self.plan, maps, log_target, self.options, self.limits)

    def _learner(self, feature_map: Map) -> Learner:
        shared = {name: getattr(self.options, name) for name in (*EstimatorOptions.model_fields, "features", "ignore")}
        training, options = self.training, FitOptions(feature_map=feature_map, **shared)
        if isinstance(feature_map, AutoMap):
            training = with_prefixes(training, options, self.limits)
        return Learner(training, replace(self.plan, sales=training.sales), options, self.limits)


@np.errstate(over="ignore")
def _checked(result: Outcome | GLRError) -> Outcome | GLRError:
    if isinstance(result, Outcome) and not np.isfinite(result.errors.sum() + result.train_mse):
        return InvalidOption("This feature map's estimates overflow on sales that it did not see. Use a simpler one.")
    return result
