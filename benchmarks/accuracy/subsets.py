"""One model, given only some of a house's features, against a model that was fitted on just those."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

import glr_model
from benchmarks.accuracy import peers
from benchmarks.accuracy.cells import geometric_mean, mdape, rmsle
from benchmarks.accuracy.splits import MARKETS, Split, market_sales, random_splits

# What a visitor would know: a place, a size, and the rooms.
VISITORS = {
    "king_county": (["zipcode"], ["sqft_living"], ["bedrooms", "bathrooms"]),
    "ames": (["Neighborhood"], ["Gr Liv Area"], ["Bedroom AbvGr", "Full Bath"]),
    "california": (["longitude", "latitude"], ["total_rooms"], ["total_bedrooms", "households"]),
    "lucas_county": (["x", "y"], ["TLA"], ["beds", "baths"]),
    "singapore": (["town"], ["floor_area_sqm"], ["flat_type"]),
    "saratoga": (["pctCollege"], ["livingArea"], ["bedrooms", "bathrooms"]),
    "seattle": (["area"], ["tot_sf"], ["beds", "baths"]),
    "washington": (["SSL"], ["GBA"], ["BEDRM", "BATHRM"]),
}
RANDOM_SUBSETS = 2


@dataclass(frozen=True)
class Outcome:
    market: str
    subset: str
    ratios: list[float]  # RMSLE and MdAPE, over the subset's own model's
    errors: list[float]  # the standard errors of those
    booster_ratios: list[float]
    coverage: float
    coverage_at_ends: float  # the lesser, of the dearest and the cheapest tenth of places
    width: float
    median_ratio: float


def subsets(split: Split, model: glr_model.Model) -> Iterator[tuple[str, list[str]]]:
    source, card = split.source, model.card
    place, size, rooms = VISITORS[source.name]
    features = [each["name"] for each in card["features"] if each["name"] != card["sale_date"]]
    features += [name for name in place if name not in features]
    yield "a place and a size", place + size
    yield "those and the rooms", place + size + rooms
    if source.place:
        yield "all but the coordinates", [name for name in features if name not in source.place]
    strongest = next(name for name in card["importance"] if name in features and name not in place)
    yield f"all but `{strongest}`", [name for name in features if name != strongest]
    random = np.random.default_rng(0)
    for _ in range(RANDOM_SUBSETS):
        units = [[name] for name in features if name not in (source.place or ())] + [list(source.place or ())]
        drawn = random.permutation(len(units))[: random.integers(3, max(len(units) * 2 // 3, 4))]
        chosen = [name for index in drawn for name in units[index]]
        yield f"{len(chosen)} at random", chosen


def outcomes(split: Split) -> Iterator[Outcome]:
    source, prices = split.source, split.prices
    model = glr_model.fit(split.train, target=source.target)
    sales = market_sales(source, split.train)
    known, asked = peers.as_features(source, *peers.prepared(split))
    booster = peers.lightgbm_booster(known, np.log(sales[source.target].to_numpy(float)))
    ends = _dearest_and_cheapest(split, VISITORS[source.name][0])
    draws = np.random.default_rng(0).integers(len(prices), size=(200, len(prices)))
    for name, chosen in subsets(split, model):
        given = [*chosen, *filter(None, [source.date])]
        types = {each["name"]: each["type"] for each in model.card["features"] if each["name"] in given}
        own = glr_model.fit(sales[[*given, source.target]], target=source.target, types=types).predict(
            split.test[given]
        )
        ours = model.predict(split.test[given])
        blanked = asked.copy()
        for column in set(asked) - {*given, *["block"] * (source.block in given)}:
            blanked[column] = blanked[column].mask(np.ones(len(asked), dtype=bool))
        theirs, covered = np.exp(booster.predict(blanked)), (ours.low <= prices) & (prices <= ours.high)

        def ratios(
            estimates: np.ndarray, rows: np.ndarray | slice = slice(None), own: np.ndarray = own.value
        ) -> list[float]:
            return [
                metric(estimates[rows], prices[rows]) / metric(own[rows], prices[rows]) for metric in (rmsle, mdape)
            ]

        yield Outcome(
            source.name,
            name,
            ratios(ours.value),
            np.std([ratios(ours.value, rows) for rows in draws], axis=0).tolist(),
            ratios(theirs),
            covered.mean(),
            min(covered[rows].mean() for rows in ends),
            np.mean(np.log(ours.high / ours.low)) / np.mean(np.log(own.high / own.low)),
            np.median(ours.value / prices),
        )


def _dearest_and_cheapest(split: Split, place: list[str]) -> list[np.ndarray]:
    """The test rows in the tenth of the sales at each end, by their place's median training price."""
    table = pd.concat([market_sales(split.source, split.train), split.test])
    if len(place) == 2:
        places = pd.qcut(table[place[0]], 8, labels=False) * 8 + pd.qcut(table[place[1]], 8, labels=False)
    else:
        places = table[place[0]].astype(str).str[: 2 if place[0] == split.source.block else None]
    train, test = places[: -len(split.test)], places[-len(split.test) :]
    worth = test.map(table[split.source.target][: len(train)].groupby(train).median()).to_numpy(float)
    return [worth <= np.nanquantile(worth, 0.1), worth >= np.nanquantile(worth, 0.9)]


def rows() -> Iterator[list[str]]:
    found = []
    for source in MARKETS:
        *_, split = random_splits(source)
        for each in outcomes(split):
            found.append(each)
            yield [
                f"{each.market}: {each.subset}",
                *(f"{ratio:.3f} ± {error:.3f}" for ratio, error in zip(each.ratios, each.errors, strict=True)),
                "{:.2f} / {:.2f}".format(*each.booster_ratios),
                f"{each.coverage:.1%}",
                f"{each.coverage_at_ends:.0%}",
                f"{each.width:.2f}",
                f"{each.median_ratio:.3f}",
            ]
    ours, theirs = (
        [geometric_mean(getattr(each, name)[at] for each in found) for at in (0, 1)]
        for name in ("ratios", "booster_ratios")
    )
    yield ["geometric mean", *(f"**{ratio:.3f}**" for ratio in ours), "{:.2f} / {:.2f}".format(*theirs), "", "", "", ""]
