"""On real markets: what an earlier sale is worth, whether what-ifs go the right way, and what probes can recover."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import cross_val_predict

import glr_model
from benchmarks.accuracy.cells import mdape, rmsle
from benchmarks.accuracy.splits import MARKETS, Split, future_splits, random_splits

# What an owner would add, and by how much.
IMPROVEMENTS = {
    "king_county": {"sqft_living": 300, "bathrooms": 0.5, "grade": 1, "condition": 1},
    "lucas_county": {"TLA": 300, "baths": 1, "halfbaths": 1, "garagesqft": 150},
    "saratoga": {"livingArea": 300, "bathrooms": 0.5},
}


def resales() -> Iterator[list[str]]:
    seattle = next(source for source in MARKETS if source.parcel)
    for split in (*random_splits(seattle), *future_splits(seattle)):
        model, rows = glr_model.fit(split.train, target=seattle.target), split.with_earlier_sale(split.test)
        rows = rows.dropna(subset="last_sale_price")
        prices, told = rows[seattle.target].to_numpy(float), model.predict(rows)
        untold = model.predict(rows.drop(columns=["last_sale_price", "last_sale_date"]))
        errors = [f"{rmsle(each.value, prices):.4f} / {mdape(each.value, prices):.2%}" for each in (untold, told)]
        yield [
            f"{len(rows):,} in seattle, {split.kind}",
            *errors,
            f"{np.mean((told.low <= prices) & (prices <= told.high)):.1%}",
        ]


def what_ifs() -> Iterator[list[str]]:
    for source in (source for source in MARKETS if source.name in IMPROVEMENTS):
        *_, split = random_splits(source)
        steps = IMPROVEMENTS[source.name]
        free, held = (glr_model.fit(split.train, target=source.target, increasing=names) for names in ([], [*steps]))
        assert all(moves(held, split.test, name, step).min() > -1e-12 for name, step in steps.items())
        against = [
            f"`{name}` {np.mean(moves(free, split.test, name, step) < -0.005):.1%}" for name, step in steps.items()
        ]
        cost = rmsle(held.predict(split.test).value, split.prices) / rmsle(free.predict(split.test).value, split.prices)
        yield [
            source.name,
            f"{cost - 1:+.1%}",
            ", ".join(against),
            *(f"{left:.0%}" for left in left_by_probes(free, split)),
        ]


def moves(model: glr_model.Model, houses: pd.DataFrame, name: str, step: object) -> np.ndarray:
    before, after = (
        model.predict(rows, partial=True).value for rows in (houses, houses.assign(**{name: houses[name] + step}))
    )
    return np.nan_to_num(np.log(after / before))


def left_by_probes(model: glr_model.Model, split: Split) -> Iterator[float]:
    """Of the error on sold houses: after second differences in every number at five steps, and after 50 subsets."""
    sold, features = split.train.sample(1200, random_state=0), model.card["features"]
    whole, random = model.predict(sold).value, np.random.default_rng(0)
    differences = [
        sum(moves(model, sold, feature["name"], sign * sold[feature["name"]].std() * share) for sign in (1, -1))
        for feature in features
        if feature["type"] not in ("category", "zip")
        for share in (1e-5, 3e-3, 0.03, 0.3, 1)
    ]
    names = [feature["name"] for feature in features]
    subsets = [[name for name in names if random.random() < share] or names[:1] for share in np.linspace(0.3, 0.95, 50)]
    errors = np.log(sold[split.source.target].to_numpy(float) / whole)
    for probes in (differences, [np.log(model.predict(sold[known]).value / whole) for known in subsets]):
        scaled = np.array(probes).T / (np.std(probes, axis=1) + 1e-15)
        guesses = cross_val_predict(RidgeCV(np.logspace(-1, 4, 6)), np.c_[scaled, np.tanh(3 * scaled)], errors)
        yield np.std(errors - guesses) / np.std(errors)
