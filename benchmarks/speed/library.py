"""Fitting and predicting in Python. Each side starts from the same frame, and may use every core."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressor
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import glr_model
from benchmarks.speed.sales import CUBIC, cubed, generated
from benchmarks.speed.timing import HEADER, added_memory, alternate, report, seconds

CHECKED_ROWS = 1000


def ours(frame: pd.DataFrame, feature_map=CUBIC, **options):
    model = glr_model.fit(frame, target="price", feature_map=feature_map, **options)
    return lambda: model.predict(frame[:CHECKED_ROWS]).value


def glum(frame: pd.DataFrame):
    features = pd.DataFrame(cubed(frame)[0], copy=False).rename(columns=str).assign(zip=frame.zip.astype("category"))
    model = GeneralizedLinearRegressor(alpha=0, drop_first=True).fit(features, frame.price)
    return lambda: model.predict(features[:CHECKED_ROWS])


def ridge_cv(frame: pd.DataFrame):
    features = np.hstack([cubed(frame)[0], OneHotEncoder(sparse_output=False).fit_transform(frame[["zip"]])])
    features /= features.std(axis=0)
    model = RidgeCV(np.logspace(-3, 4, 15)).fit(features, frame.price)
    return lambda: model.predict(features[:CHECKED_ROWS])


def pipeline(frame: pd.DataFrame):
    encoder = make_column_transformer((OneHotEncoder(sparse_output=False), ["zip"]), remainder="passthrough")
    features = frame.drop(columns="price")
    model = make_pipeline(encoder, LinearRegression()).fit(features, frame.price)
    return lambda: model.predict(features[:CHECKED_ROWS])


def race(work: str, our_fit, peer_fit, frame, rounds: int, tolerance=1e-6, repeats=1) -> None:
    np.testing.assert_allclose(our_fit(frame)(), peer_fit(frame)(), rtol=tolerance)
    timers = (lambda fit=fit: 1e3 * seconds(partial(fit, frame), repeats) for fit in (our_fit, peer_fit))
    report(work, alternate(*timers, rounds), "ms")


def memory_of(fit) -> float:
    """In a new process, where no earlier run has left freed memory to reuse."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_memory_here, fit).result()


def _memory_here(fit) -> float:
    frame = generated(1_000_000)
    fit(frame[:2000])
    with added_memory() as peak:
        fit(frame)
    return peak[0]


def main() -> None:
    print(HEADER)
    large = generated(1_000_000)
    race("fit 1,000,000 rows, 10 numbers cubed and 70 zips; glum", ours, glum, large, rounds=5)
    report("its added memory", alternate(partial(memory_of, ours), partial(memory_of, glum), 3), "MiB")
    # Each side picks its own penalty, so they agree only roughly.
    work = 'the same with `"ridge": "auto"`; `RidgeCV`'
    race(work, partial(ours, ridge="auto"), ridge_cv, large, rounds=2, tolerance=5e-3)
    work = "fit 500 rows, linear, 10 numbers and 70 zips; scikit-learn `Pipeline`"
    race(work, partial(ours, feature_map="linear"), pipeline, generated(500), rounds=9, repeats=50)
