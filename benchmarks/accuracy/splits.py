"""The data sets and how each is split into training and test rows."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(os.environ.get("GLR_DATA_DIR", "../shared/data"))
SMALL_SIZES = (30, 100, 300)
SMALL_DRAWS = 4


@dataclass(frozen=True)
class Source:
    name: str
    target: str
    ignore: tuple[str, ...] = ()
    date: str | None = None
    codes: tuple[str, ...] = ()  # Categories written as numbers, which the peers must be told about.
    folds: tuple[int, ...] = (4,)  # One fold of a small file is too noisy to judge by.
    folder: str = "markets"


EVERY_FOLD = (0, 1, 2, 3, 4)
MARKETS = (
    Source("king_county", "price", ("id",), "date", ("zipcode",)),
    Source("ames", "SalePrice", ("Order", "PID"), folds=EVERY_FOLD),
    Source("california", "median_house_value"),
    Source("lucas_county", "price", date="sdate"),
    Source("singapore", "resale_price", date="month"),
    Source("saratoga", "price", folds=EVERY_FOLD),
)
NOT_HOUSES = (
    Source("diamonds", "price", folder="reference"),
    Source("concrete", "strength", folds=EVERY_FOLD, folder="reference"),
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
        return f"{self.source.name}-{self.kind}-{self.repeat}"

    @property
    def prices(self) -> np.ndarray:
        return self.test[self.source.target].to_numpy(float)


@cache
def read(source: Source) -> pd.DataFrame:
    table = pd.read_csv(DATA / source.folder / f"{source.name}.csv").drop(columns=list(source.ignore))
    if source.date:
        table[source.date] = pd.to_datetime(table[source.date], format="ISO8601")
    return table


def random_splits(source: Source) -> Iterator[Split]:
    """Every fifth row is a test row."""
    table = read(source)
    for fold in source.folds:
        held = np.arange(len(table)) % 5 == fold
        yield Split(source, "random", fold, table[~held], table[held])


def future_splits(source: Source) -> Iterator[Split]:
    """The newest fifth of the sales are the test rows."""
    if source.date:
        table = read(source).sort_values(source.date, kind="stable")
        cut = len(table) * 4 // 5
        yield Split(source, "future", 0, table[:cut], table[cut:])


def small_splits(source: Source, size: int) -> Iterator[Split]:
    """A few rows drawn from the random split's training rows, judged on its test rows."""
    *_, whole = random_splits(source)
    for draw in range(SMALL_DRAWS):
        rows = whole.train.sample(size, random_state=1000 * draw + size)
        yield replace(whole, kind=str(size), repeat=draw, train=rows)
