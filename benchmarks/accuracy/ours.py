"""Fitting and scoring `auto`, with no option but the target."""

import time
from dataclasses import dataclass

import numpy as np

import glr_model
from benchmarks.accuracy.splits import Split


@dataclass(frozen=True)
class Result:
    estimates: np.ndarray
    low: np.ndarray
    high: np.ndarray
    means: np.ndarray
    held_out_rmsle: float
    cpu_seconds: float


def run(split: Split) -> Result:
    # A few rows may not show that a column holds text, so there we are told what the peers are told.
    texts = split.test.select_dtypes("str") if split.kind.isdigit() else ()
    test = split.with_earlier_sale(split.test)
    started = time.process_time()
    model = glr_model.fit(split.train, target=split.source.target, types=dict.fromkeys(texts, "category"))
    seconds = time.process_time() - started
    ranged = model.predict(test)
    means = model.predict(test, estimate="mean").value
    return Result(ranged.value, ranged.low, ranged.high, means, model.card["held_out"]["rmsle"] or np.nan, seconds)
