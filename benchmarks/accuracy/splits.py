"""The data sets and how each is split into training and test rows."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

DATA = Path(os.environ.get("GLR_DATA_DIR", "../shared/data"))
SMALL_SIZES = (30, 100, 300)
SMALL_DRAWS = 4


@dataclass(frozen=True)
class Source:
    """We get the whole table and the target's name. The rest is the help that a modeller would give the peer."""

    name: str
    target: str
    ignore: tuple[str, ...] = ()
    date: str | None = None
    place: tuple[str, str] | None = None
    codes: tuple[str, ...] = ()  # categories written as numbers
    parcel: str | None = None  # sales of one house, by which each is given its earlier sale
    block: str | None = None  # a code whose first four characters are a place
    scored: str | None = None  # a query for the rows that are market sales
    folds: tuple[int, ...] = (4,)  # one fold of a small file is too noisy to judge by
    file: str = "markets/{}.csv"


EVERY_FOLD = (0, 1, 2, 3, 4)
MARKETS = (
    Source("king_county", "price", ("id",), "date", ("long", "lat"), ("zipcode",)),
    Source("ames", "SalePrice", ("Order", "PID"), folds=EVERY_FOLD),
    Source("california", "median_house_value", place=("longitude", "latitude")),
    Source("lucas_county", "price", date="sdate", place=("x", "y")),
    Source("singapore", "resale_price", date="month"),
    Source("saratoga", "price", folds=EVERY_FOLD),
    Source("seattle", "sale_price", ("pinx", "sale_id"), "sale_date", ("longitude", "latitude"), ("area",), "pinx"),
    Source(
        "washington",
        "PRICE",
        ("OBJECTID", "SSL", "QUALIFIED", "GIS_LAST_MOD_DTTM"),
        "SALEDATE",
        codes=("USECODE",),
        block="SSL",
        scored="QUALIFIED == 'Q' and PRICE > 10000 and SALEDATE >= '2000-01-01'",
        file="markets/{}.parquet",
    ),
)
NOT_HOUSES = (
    Source("diamonds", "price", file="reference/{}.csv"),
    Source("concrete", "strength", folds=EVERY_FOLD, file="reference/{}.csv"),
)


@dataclass(frozen=True)
class Split:
    source: Source
    kind: str  # "random", "future" or a number of training rows
    repeat: int
    train: pd.DataFrame
    test: pd.DataFrame

    @property
    def key(self) -> str:
        return f"{self.source.name}-{self.kind}-{self.repeat}-{len(self.train)}"

    @property
    def prices(self) -> np.ndarray:
        return self.test[self.source.target].to_numpy(float)

    def with_earlier_sale(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Each row with its house's latest earlier sale among the training rows."""
        source = self.source
        if not source.parcel:
            return rows
        earlier = self.train[[source.parcel, source.date, source.target]].sort_values(source.date)
        earlier.columns = [source.parcel, "last_sale_date", "last_sale_price"]
        ordered = rows.sort_values(source.date)
        found = pd.merge_asof(
            ordered,
            earlier,
            left_on=source.date,
            right_on="last_sale_date",
            by=source.parcel,
            allow_exact_matches=False,
        )
        return found.set_index(ordered.index).loc[rows.index]


@cache
def read(source: Source) -> pd.DataFrame:
    path = DATA / source.file.format(source.name)
    table = pd.read_csv(path) if path.suffix == ".csv" else pd.DataFrame(pl.read_parquet(path).to_dict(as_series=False))
    if source.date:
        table[source.date] = pd.to_datetime(table[source.date], format="mixed", utc=True).dt.tz_localize(None)
    return table


def market_sales(source: Source, table: pd.DataFrame) -> pd.DataFrame:
    return table.query(source.scored) if source.scored else table


def random_splits(source: Source, table: pd.DataFrame | None = None) -> Iterator[Split]:
    """Every fifth sale is a test row. Give another split's training rows as `table` to split within them."""
    table = read(source) if table is None else table
    for fold in source.folds:
        test = market_sales(source, table)[fold::5]
        yield Split(source, "random", fold, table.drop(test.index), test)


def future_splits(source: Source, table: pd.DataFrame | None = None) -> Iterator[Split]:
    """The newest fifth of the sales are the test rows."""
    if source.date:
        table = read(source) if table is None else table
        sales = market_sales(source, table).sort_values(source.date, kind="stable")
        test = sales[len(sales) * 4 // 5 :]
        others = table.drop(test.index)
        yield Split(source, "future", 0, others[~(others[source.date] > test[source.date].min())], test)


def small_splits(source: Source, size: int) -> Iterator[Split]:
    """A few rows drawn from the random split's training rows, judged on its test rows."""
    *_, whole = random_splits(source)
    for draw in range(SMALL_DRAWS):
        rows = market_sales(source, whole.train).sample(size, random_state=1000 * draw + size)
        yield replace(whole, kind=str(size), repeat=draw, train=rows)
