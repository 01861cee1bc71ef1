"""One model, given only some of a house's features, against a model that was fitted on just those."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import httpx2
import numpy as np
import pandas as pd

import glr_model
from benchmarks.accuracy import peers
from benchmarks.accuracy.cells import geometric_mean, mdape, rmsle
from benchmarks.accuracy.splits import MARKETS, Source, Split, market_sales, random_splits
from benchmarks.speed import servers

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
class Served:
    """A model that is fitted and asked over HTTP."""

    client: httpx2.Client
    card: dict

    @classmethod
    def fit(cls, client: httpx2.Client, table: pd.DataFrame, target: str) -> "Served":
        reply = client.post("/fit", files={"file": table.to_csv(index=False).encode()}, data={"target": target})
        return cls(client, reply.raise_for_status().json())

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        body = f'{{"rows": {rows.to_json(orient="records", date_format="iso")}}}'
        reply = self.client.post("/predict", content=body, headers={"Content-Type": "application/json"})
        return pd.DataFrame(reply.raise_for_status().json()["predictions"])


def subsets(split: Split, card: dict) -> Iterator[tuple[str, list[str]]]:
    source = split.source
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
    for draw in range(RANDOM_SUBSETS):
        units = [[name] for name in features if name not in (source.place or ())] + [list(source.place or ())]
        drawn = random.permutation(len(units))[: random.integers(3, max(len(units) * 2 // 3, 4))]
        chosen = [name for index in drawn for name in units[index]]
        yield f"{len(chosen)} at random ({draw + 1})", chosen


def answers(client: httpx2.Client, source: Source) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """By subset, each test row's price and three models' answers; and ours when it is given every feature."""
    by_subset, wholes, chosen = defaultdict(list), [], None
    for split in random_splits(source):
        # Both sides get the same sales: a few columns could not show which rows of a register are sales.
        split = replace(split, train=market_sales(source, split.train))
        model = Served.fit(client, split.train, source.target)
        known, asked = peers.as_features(source, *peers.prepared(split))
        booster = peers.lightgbm_booster(known, np.log(split.train[source.target].to_numpy(float)))
        cheapest, dearest = _cheapest_and_dearest(split, VISITORS[source.name][0])
        wholes.append(model.predict(split.test).assign(price=split.prices))
        for name, features in (chosen := chosen or dict(subsets(split, model.card))).items():
            given = [*features, *filter(None, [source.date])]
            types = {each["name"]: each["type"] for each in model.card["features"] if each["name"] in given}
            own = glr_model.fit(split.train[[*given, source.target]], target=source.target, types=types)
            own, blanked = own.predict(split.test[given]), asked.copy()
            for column in set(asked) - {*given, *["block"] * (source.block in given)}:
                blanked[column] = blanked[column].mask(np.ones(len(asked), dtype=bool))
            found = model.predict(split.test[given]).assign(price=split.prices, cheapest=cheapest, dearest=dearest)
            by_subset[name].append(
                found.assign(
                    own=own.value, own_low=own.low, own_high=own.high, booster=np.exp(booster.predict(blanked))
                )
            )
    return {name: pd.concat(parts) for name, parts in by_subset.items()}, pd.concat(wholes)


def ratios(found: pd.DataFrame, who: str = "value") -> list[float]:
    """RMSLE and MdAPE, over those of the subset's own model."""
    estimates, own, prices = found[[who, "own", "price"]].to_numpy().T
    return [metric(estimates, prices) / metric(own, prices) for metric in (rmsle, mdape)]


def describe(found: pd.DataFrame) -> list[str]:
    draws = np.random.default_rng(0).integers(len(found), size=(200, len(found)))
    errors = np.std([ratios(found[["value", "own", "price"]].iloc[rows]) for rows in draws], axis=0)
    covered, own_covered = (
        found.price.between(found.low, found.high),
        found.price.between(found.own_low, found.own_high),
    )
    at_ends = [min(each[found.cheapest].mean(), each[found.dearest].mean()) for each in (covered, own_covered)]
    return [
        *(f"{ratio:.3f} ± {error:.3f}" for ratio, error in zip(ratios(found), errors, strict=True)),
        "{:.2f} / {:.2f}".format(*ratios(found, "booster")),
        f"{covered.mean():.1%}",
        "{:.0%} / {:.0%}".format(*at_ends),
        f"{np.log(found.high / found.low).mean() / np.log(found.own_high / found.own_low).mean():.2f}",
        f"{np.median(found.value / found.price):.3f} / {np.median(found.own / found.price):.3f}",
        f"{contradicted(found):.2%}",
    ]


def contradicted(found: pd.DataFrame) -> float:
    return np.mean(["unusual_combination" in str(each) for each in found.get("warnings", [None])])


def _cheapest_and_dearest(split: Split, place: list[str]) -> list[np.ndarray]:
    """The test rows in the tenth of the sales at each end, by their place's median training price."""
    table = pd.concat([split.train, split.test])
    if len(place) == 2:
        places = pd.qcut(table[place[0]], 8, labels=False) * 8 + pd.qcut(table[place[1]], 8, labels=False)
    else:
        places = table[place[0]].astype(str).str[: 2 if place[0] == split.source.block else None]
    train, test = places[: -len(split.test)], places[-len(split.test) :]
    worth = test.map(table[split.source.target][: len(train)].groupby(train).median()).to_numpy(float)
    return [worth <= np.nanquantile(worth, 0.1), worth >= np.nanquantile(worth, 0.9)]


def rows() -> Iterator[list[str]]:
    everything = []
    with tempfile.TemporaryDirectory() as store, servers.ours(Path(store), core=None) as server:
        server.wait()
        with httpx2.Client(
            base_url=server.url, headers={"Authorization": f"Bearer {servers.KEY}"}, timeout=600
        ) as client:
            for source in MARKETS:
                by_subset, whole = answers(client, source)
                everything += by_subset.values()
                yield [f"{source.name}: everything", *[""] * 7, f"{contradicted(whole):.2%}"]
                yield from ([f"{source.name}: {name}", *describe(found)] for name, found in by_subset.items())
    ours, theirs = (
        [*map(geometric_mean, np.transpose([ratios(found, who) for found in everything]))]
        for who in ("value", "booster")
    )
    yield ["geometric mean", *(f"**{ratio:.3f}**" for ratio in ours), "{:.2f} / {:.2f}".format(*theirs), *[""] * 5]
