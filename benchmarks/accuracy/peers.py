"""LightGBM with a modeller's features, plain LightGBM, and ridge regression. Their results are cached."""

import os
import runpy
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.accuracy.splits import DATA, Source, Split, market_sales

CACHE = Path(os.environ.get("GLR_BENCHMARK_CACHE", Path.home() / ".cache" / "glr-benchmarks")) / "accuracy"
ENGINEERED_PEER = DATA.parent / "engineered_peer.py"


@dataclass(frozen=True)
class PeerResult:
    estimates: np.ndarray
    cpu_seconds: float


def run(peer: str, split: Split) -> PeerResult:
    path = CACHE / f"{peer}-{split.key}.npz"
    if not path.exists():
        train, test = prepared(split)
        started = time.process_time()
        estimates = PEERS[peer](split.source, train, test)
        CACHE.mkdir(parents=True, exist_ok=True)
        np.savez(path, estimates=estimates, seconds=time.process_time() - started)
    with np.load(path) as saved:
        return PeerResult(saved["estimates"], float(saved["seconds"]))


def prepared(split: Split) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The market sales, with no identifiers, and with categories as text."""
    source, frames = split.source, []
    for rows in (market_sales(source, split.train), split.test):
        rows = split.with_earlier_sale(rows).astype(dict.fromkeys(source.codes, str))
        if source.block:
            rows["block"] = rows[source.block].str[:4]
        frames.append(rows.drop(columns=list(source.ignore)))
    return frames[0], frames[1]


def as_features(source: Source, train: pd.DataFrame, test: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Dates as days and text as categories."""
    table = pd.concat([train, test]).drop(columns=[source.target, "last_sale_price", "last_sale_date"], errors="ignore")
    for name in table:
        if name == source.date:
            table[name] = (table[name] - pd.Timestamp(0)).dt.days
        elif not pd.api.types.is_numeric_dtype(table[name]):
            table[name] = table[name].fillna("NA").astype(str).astype("category")
    return table[: len(train)], table[len(train) :]


def engineered(source: Source, train: pd.DataFrame, test: pd.DataFrame, threads: int = 1) -> np.ndarray:
    estimate = runpy.run_path(str(ENGINEERED_PEER))["estimate"]
    return estimate(train, test, source.target, source.date, source.place, threads)


def lightgbm_booster(train: pd.DataFrame, logs: np.ndarray) -> Any:
    """Stop early on a tenth of the rows, then refit on all."""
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
    return lightgbm.train(settings, lightgbm.Dataset(train, logs), round(1.1 * trial.best_iteration))


def _lightgbm(source: Source, train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    known, asked = as_features(source, train, test)
    return np.exp(lightgbm_booster(known, np.log(train[source.target].to_numpy(float))).predict(asked))


def _ridge(source: Source, train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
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
    known, asked = as_features(source, train, test)
    ridge = make_pipeline(columns, RidgeCV(np.logspace(-3, 4, 29))).fit(known, np.log(train[source.target]))
    return np.exp(ridge.predict(asked))


PEERS = {"engineered": engineered, "lightgbm": _lightgbm, "ridge": _ridge}
