"""Whether `auto` uses all the sales: a made-up market of growing size, and two distant markets in one file."""

import resource
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

import glr_model
from benchmarks.accuracy.cells import mdape, rmsle
from benchmarks.accuracy.splits import MARKETS, random_splits

SIZES = (5_000, 50_000, 500_000)
_METRES_A_DEGREE = 111_000


def market(count: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Sales with 10% noise, whose prices vary by district, by street and by block; and their true values."""
    random, fixed = np.random.default_rng(seed), np.random.default_rng(0)
    places, sqft = random.uniform(0, 1, (count, 2)), np.exp(random.normal(7.4, 0.35, count)).round()
    age, day = random.integers(0, 100, count), random.integers(0, 1500, count)
    value = 12.5 + (0.6 + 0.3 * places[:, 0]) * (np.log(sqft) - 7.4) - 0.002 * age + day * 1e-4
    for frequency in (5, 40, 200):
        waves = fixed.normal(0, frequency, (2, 20))
        value += 0.12 * np.sin(places @ waves + fixed.uniform(0, 7, 20)).sum(axis=1) / np.sqrt(10)
    columns = {"lat": 47 + 0.4 * places[:, 1], "long": -122 + 0.6 * places[:, 0], "sqft": sqft, "age": age}
    columns |= {
        "date": np.datetime64("2020-01-01") + day,
        "price": np.exp(value + random.normal(0, 0.1, count)).round(),
    }
    return pd.DataFrame(columns), np.exp(value)


def growing() -> Iterator[list[str]]:
    houses, values = market(10_000, seed=1)
    for count in SIZES:
        sales = market(count, seed=2)[0]
        started = time.perf_counter(), time.process_time()
        model = glr_model.fit(sales, target="price")
        seconds = time.perf_counter() - started[0], time.process_time() - started[1]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        error = rmsle(model.predict(houses).value, values)
        yield [f"{count:,}", f"{error:.4f}", *map("{:.1f}".format, seconds), f"{peak:,.0f}"]


def two_cities() -> Iterator[list[str]]:
    """King County and Lucas County, in the columns that they share."""
    shared = {"sqft_living": "TLA", "bedrooms": "beds", "bathrooms": "baths", "sqft_lot": "lotsize"}
    shared |= {"yr_built": "yrbuilt", "date": "sdate", "price": "price", "lat": "y", "long": "x"}
    king, lucas = (next(random_splits(each)) for each in MARKETS if each.name in ("king_county", "lucas_county"))
    cities = {"king_county": [part[list(shared)] for part in (king.train, king.test)], "lucas_county": []}
    for part in (lucas.train, lucas.test):
        part = part[list(shared.values())].set_axis(list(shared), axis=1)
        degrees = {"lat": 39.7 + part.lat / _METRES_A_DEGREE, "long": -89.7 + part.long / _METRES_A_DEGREE / 0.75}
        cities["lucas_county"].append(part.assign(**degrees))
    both = glr_model.fit(pd.concat([train for train, _ in cities.values()]), target="price")
    for name, (train, test) in cities.items():
        together, alone = (model.predict(test).value for model in (both, glr_model.fit(train, target="price")))
        yield [name, *(f"{each(together, test.price) / each(alone, test.price):.3f}" for each in (rmsle, mdape))]
