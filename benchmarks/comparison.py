"""Comparing polynomial degrees 1 to 10: `compare` against GridSearchCV plus mlxtend's decomposition.

    uv run --group benchmarks python benchmarks/comparison.py [simulated] [king_county_500] [king_county]

Both sides get the same features, folds and resamples, and one BLAS thread. Each runs in a process of its own, from
a table in memory; the peer's is already typed. `compare` also draws a learning curve, which the peer is spared.
"""

import multiprocessing
import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

import glr_model
from glr_model.data.register.prepare import prepare
from glr_model.fitting.folds import CELLS, make_plan
from glr_model.options import TableOptions

DEGREES = range(1, 11)
DATA = Path(os.environ.get("GLR_DATA_DIR", Path(__file__).parents[2] / "shared" / "data"))


def simulated():
    random = np.random.default_rng(0)
    sqft = random.uniform(600, 4000, 500)
    return {"sqft": sqft, "price": 100 + 0.1 * sqft + 4e-8 * (sqft - 2200) ** 3 + random.normal(0, 30, 500)}


def king_county():
    return pl.read_csv(DATA / "markets" / "king_county.csv", infer_schema_length=None)


TABLES = {
    "simulated": simulated,
    "king_county_500": lambda: king_county().sample(500, seed=0),
    "king_county": king_county,
}


def ours(table):
    candidates = [{"kind": "polynomial", "degree": degree} for degree in DEGREES]

    def run():
        comparison = glr_model.compare(table, target="price", candidates=candidates)
        return [each["held_out_mse"] for each in comparison["candidates"]]

    return run


def peer(table):
    from mlxtend.evaluate import bias_variance_decomp
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import FunctionTransformer

    training = prepare(table, TableOptions(target="price"))
    sales, plan = training.sales, make_plan(training, "random", seed=0)
    numbers, y = sales.inputs.numbers.T, sales.target
    # Scaled and one-hot encoded once, outside the timing: the quickest that the peer can be.
    dummies = [codes[:, None] == np.arange(1, codes.max() + 1) for codes in sales.inputs.codes]
    x, width = np.hstack([(numbers - numbers.mean(axis=0)) / numbers.std(axis=0), *dummies]), numbers.shape[1]

    def powers(x, degree):
        columns = [x[:, :width]]
        while len(columns) < degree:
            columns.append(columns[-1] * columns[0])
        return np.hstack([*columns, x[:, width:]])

    def model(degree):
        return Pipeline([("h", FunctionTransformer(powers, kw_args={"degree": degree})), ("w", LinearRegression())])

    def decompose(degree, fold):
        train, test = plan.rows(fold.train), plan.rows(fold.test)
        samples = [plan.rows(cells) for cells in fold.resamples(CELLS)]
        drawn = ((x[rows], y[rows]) for rows in samples)
        # mlxtend has no argument for the resamples.
        with mock.patch.object(
            sys.modules[bias_variance_decomp.__module__], "_draw_bootstrap_sample", lambda *_: next(drawn)
        ):
            bias_variance_decomp(
                model(degree), x[train], y[train], x[test], y[test], loss="mse", num_rounds=len(samples)
            )

    def run():
        search = GridSearchCV(
            model(1),
            {"h__kw_args": [{"degree": degree} for degree in DEGREES]},
            scoring="neg_mean_squared_error",
            cv=[(plan.rows(fold.train), plan.rows(fold.test)) for fold in plan.folds],
            return_train_score=True,
        ).fit(x, y)
        for degree in DEGREES:
            for fold in plan.folds:
                decompose(degree, fold)
        return (-search.cv_results_["mean_test_score"]).tolist()

    return run


def measure(side, name):
    """The least CPU and wall seconds of up to five runs, the process's peak memory, and the held-out errors."""
    side(simulated())()
    run, times = side(TABLES[name]()), []
    with threadpool_limits(1):
        while len(times) < 5 and sum(cpu for cpu, _ in times) < 8:
            cpu, wall = time.process_time(), time.perf_counter()
            errors = run()
            times.append((time.process_time() - cpu, time.perf_counter() - wall))
    return *np.min(times, axis=0), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, errors


def main():
    for name in sys.argv[1:] or TABLES:
        print(name)
        seconds = []
        for side in (ours, peer):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                cpu, wall, memory, errors = process.submit(measure, side, name).result()
            shown = " ".join(f"{error:.4g}" for error in errors[:3])
            print(f"  {side.__name__}: {cpu:.3f} CPU s, {wall:.3f} s, {memory:.0f} MiB; degrees 1 to 3 err by {shown}")
            seconds.append(cpu)
        print(f"  {seconds[1] / seconds[0]:.1f} times faster", flush=True)


if __name__ == "__main__":
    main()
