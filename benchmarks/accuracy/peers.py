"""LightGBM, CatBoost and ridge regression, each fitted to log price. Results are cached: they never change."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.accuracy.splits import Split

CACHE = Path(os.environ.get("GLR_BENCHMARK_CACHE", Path.home() / ".cache" / "glr-benchmarks")) / "accuracy"
LEVEL = 0.9

# Estimates of log price, and the half-width of a range around them where the peer has one.
Answer = tuple[np.ndarray, float]


@dataclass(frozen=True)
class PeerResult:
    estimates: np.ndarray
    half_width: float
    cpu_seconds: float


def run(peer: str, split: Split) -> PeerResult:
    path = CACHE / f"{peer}-{split.key}.npz"
    if not path.exists():
        train, test = _features(split)
        started = time.process_time()
        logs, half_width = PEERS[peer](train, np.log(split.train[split.source.target].to_numpy(float)), test)
        CACHE.mkdir(parents=True, exist_ok=True)
        np.savez(path, estimates=np.exp(logs), half_width=half_width, seconds=time.process_time() - started)
    with np.load(path) as saved:
        return PeerResult(saved["estimates"], float(saved["half_width"]), float(saved["seconds"]))


def _features(split: Split) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Dates as days and text as categories."""
    source = split.source
    table = pd.concat([split.train, split.test]).drop(columns=source.target)
    for name in table:
        if name == source.date:
            table[name] = (table[name] - pd.Timestamp(0)).dt.days
        elif name in source.codes or not pd.api.types.is_numeric_dtype(table[name]):
            table[name] = table[name].fillna("NA").astype(str).astype("category")
    return table[: len(split.train)], table[len(split.train) :]


def lightgbm_booster(train: pd.DataFrame, logs: np.ndarray) -> tuple[Any, float]:
    """Stop early on a tenth of the rows, which also gives a split-conformal range; then refit on all."""
    import lightgbm

    settings = {
        "learning_rate": 0.03,
        "num_leaves": 31,
        "feature_fraction": 0.5,
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
        "min_data_in_leaf": 10,
        "num_threads": 1,
        "verbose": -1,
    }
    held = np.random.default_rng(0).permutation(len(train)) % 10 == 0
    trial = lightgbm.train(
        settings,
        lightgbm.Dataset(train[~held], logs[~held]),
        10_000,
        valid_sets=[lightgbm.Dataset(train[held], logs[held])],
        callbacks=[lightgbm.early_stopping(100, verbose=False)],
    )
    misses = np.abs(trial.predict(train[held]) - logs[held])
    final = lightgbm.train(settings, lightgbm.Dataset(train, logs), round(1.1 * trial.best_iteration))
    return final, np.quantile(misses, LEVEL, method="higher")


def _lightgbm(train: pd.DataFrame, logs: np.ndarray, test: pd.DataFrame) -> Answer:
    booster, half_width = lightgbm_booster(train, logs)
    return booster.predict(test), half_width


def _catboost(train: pd.DataFrame, logs: np.ndarray, test: pd.DataFrame) -> Answer:
    from catboost import CatBoostRegressor

    categories = list(train.select_dtypes("category"))
    model = CatBoostRegressor(cat_features=categories, thread_count=1, verbose=0, allow_writing_files=False)
    return model.fit(train, logs).predict(test), np.nan


def _ridge(train: pd.DataFrame, logs: np.ndarray, test: pd.DataFrame) -> Answer:
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import RidgeCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_exclude="category")),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
        sparse_threshold=0,
    )
    return make_pipeline(columns, RidgeCV(np.logspace(-3, 4, 29))).fit(train, logs).predict(test), np.nan


PEERS: dict[str, Callable[[pd.DataFrame, np.ndarray, pd.DataFrame], Answer]] = {
    "lightgbm": _lightgbm,
    "catboost": _catboost,
    "ridge": _ridge,
}
