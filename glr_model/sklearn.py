"""The model as a scikit-learn regressor. It needs the `sklearn` extra."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from .fitting.pipeline import fit
from .frozen import Floats

_TARGET, _WEIGHT = "__target__", "__weight__"


class GLRRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The parameters are `glr_model.fit`'s options, and the fitted `Model` is `model_`.

    A frame's columns are typed as `fit` types them, so text, zip codes and dates need no encoding. An array's
    columns are all taken as numbers, named x0, x1, ….
    """

    def __init__(
        self,
        feature_map: str | dict[str, Any] = "auto",
        *,
        ridge: float | str | None = None,
        target_transform: str | None = None,
        intercept: bool = True,
        types: dict[str, str] | None = None,
        estimate: str | None = None,
        seed: int = 0,
    ) -> None:
        self.feature_map = feature_map
        self.ridge = ridge
        self.target_transform = target_transform
        self.intercept = intercept
        self.types = types
        self.estimate = estimate
        self.seed = seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if y is None:
            raise ValueError("GLRRegressor requires y to be passed, but the target y is None.")
        columns = self._columns(X, fitting=True)
        options = {name: value for name, value in self.get_params().items() if value is not None and name != "estimate"}
        if not hasattr(self, "feature_names_in_"):
            options |= {"features": list(columns), "types": dict.fromkeys(columns, "number") | (self.types or {})}
        columns[_TARGET] = column_or_1d(check_array(y, ensure_2d=False, dtype=float, input_name="y"), warn=True)
        if sample_weight is not None:
            if np.isscalar(sample_weight):
                sample_weight = np.full(len(columns[_TARGET]), sample_weight)
            weight = column_or_1d(check_array(sample_weight, ensure_2d=False, dtype=float, ensure_non_negative=True))
            if not weight.any():
                raise ValueError("Every sample_weight is zero.")
            columns[_WEIGHT], options["weight"] = weight, _WEIGHT
        check_consistent_length(*columns.values())
        self.model_ = fit(columns, target=_TARGET, **options)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.model_.predict(self._columns(X, fitting=False), estimate=self.estimate).value.copy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _columns(self, X: Any, fitting: bool) -> dict[str, Any]:
        if all(isinstance(name, str) for name in getattr(X, "columns", [None])):
            validate_data(self, X, reset=fitting, skip_check_array=True)
            columns = [X[name] for name in X.columns]
        else:
            X = validate_data(
                self, X, reset=fitting, dtype=float, ensure_all_finite="allow-nan", ensure_min_samples=1 + fitting
            )
            columns = list(np.transpose(X))
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(len(columns))])
        return dict(zip(names, columns, strict=True))
