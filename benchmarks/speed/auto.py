"""`auto` in Python beside LightGBM, on 22,000 of Washington's sales in 39 columns. Each side may use every core."""

import os
import warnings

import lightgbm
import numpy as np
import pandas as pd

import glr_model
from benchmarks.accuracy import peers
from benchmarks.accuracy.splits import MARKETS, Split, market_sales, read
from benchmarks.speed.sales import boosted, king_county
from benchmarks.speed.timing import HEADER, alternate, report, seconds


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)
    source = next(each for each in MARKETS if each.name == "washington")
    sales = (
        market_sales(source, read(source))
        .dropna(subset=["GBA", "AYB", "STORIES", "ROOMS"])
        .sample(frac=1, random_state=1)
    )
    split = Split(source, "speed", 0, sales[:22_000], sales[22_000:].sample(80_000, replace=True, random_state=1))
    train, test = peers.prepared(split)
    model = glr_model.fit(split.train, target=source.target)
    known, asked = peers.as_features(source, train, test)
    booster = lightgbm.train(
        {"verbose": -1, "learning_rate": 0.03}, lightgbm.Dataset(known, np.log(train[source.target])), 1000
    )
    matrix = asked.apply(lambda column: column.cat.codes if column.dtype == "category" else column).to_numpy(float)
    # Different models cannot agree exactly; this shows that both price the same houses.
    assert np.median(np.abs(model.predict(split.test[:2000]).value / np.exp(booster.predict(matrix[:2000])) - 1)) < 0.1
    races = {
        "fit 22,000 sales; the engineered peer": (
            lambda: glr_model.fit(split.train, target=source.target),
            lambda: peers.engineered(source, train, test[:10], os.cpu_count()),
        ),
        "price 80,000 rows; LightGBM, 1,000 trees": (
            lambda: model.predict(split.test),
            lambda: booster.predict(matrix),
        ),
        "explain 2,000 rows; its `pred_contrib`": (
            lambda: model.predict(split.test[:2000], explain=True),
            lambda: booster.predict(matrix[:2000], pred_contrib=True),
        ),
    }
    print(HEADER)
    for work, sides in races.items():
        report(work, alternate(*(lambda side=side: seconds(side) for side in sides), 2), "s")
    one_row()


def one_row() -> None:
    """King County's houses one at a time. The booster gets each as a ready array, and gives no range."""
    frame = king_county()
    model, (booster, _) = glr_model.fit(frame, target="price"), boosted(frame)
    houses = frame[:300].drop(columns="price")
    arrays = houses.assign(date=(houses.date - pd.Timestamp(0)).dt.days, zipcode=0).to_numpy(float)[:, None]
    for work, names in (("one complete row", list(houses)), ("one two-fact row", ["zipcode", "sqft_living"])):
        rows = [[row] for row in houses.astype({"date": str})[names].to_dict("records")]
        sides = (lambda rows=rows: [*map(model.predict, rows)], lambda: [*map(booster.predict, arrays)])
        pairs = alternate(*(lambda side=side: 1e6 * seconds(side) / len(houses) for side in sides), 7)
        report(f"{work} of King County; LightGBM", pairs, "µs")
