"""What each fault of a real register costs `auto`, planted in King County's sales.

Run: python benchmarks/register.py [FAULT …]. Every fifth sale is left clean, as the test set.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import glr_model

DATA = Path(os.environ.get("GLR_DATA_DIR", "../shared/data"))
RANDOM = np.random.default_rng(0)


def with_cells(sales: pd.DataFrame, count: int, **cells: object) -> pd.DataFrame:
    """A cell's new value may be a function of the rows."""
    rows = sales.sample(count, random_state=count)
    return pd.concat([sales.drop(rows.index), rows.assign(**cells)], ignore_index=True)


def recorded_twice(sales: pd.DataFrame) -> pd.DataFrame:
    again = sales.sample(frac=0.5, random_state=0)
    return pd.concat([sales, again.assign(date=again.date + pd.to_timedelta(RANDOM.integers(1, 30, len(again)), "D"))])


def with_cellars(sales: pd.DataFrame) -> pd.DataFrame:
    deeds = sales.assign(akt=[f"A{row}" for row in range(len(sales))], kind="house")
    sizes = {"sqft_living": np.nan, "sqft_above": np.nan, "bedrooms": 0, "bathrooms": 0}
    return pd.concat([deeds, deeds.sample(frac=0.7, random_state=0).assign(kind="cellar", **sizes)])


def in_bulk(sales: pd.DataFrame) -> pd.DataFrame:
    deeds = [rows[:25] for _, rows in sales.groupby("zipcode")][:8]
    bulk = [rows.assign(price=rows.price.sum(), date=rows.date.iloc[0]) for rows in deeds]
    return pd.concat([sales.drop(pd.concat(deeds).index), *bulk])


FAULTS = {
    "clean": lambda sales: sales,
    "cellars": with_cellars,
    "twice": recorded_twice,
    "twice_without_id": lambda sales: recorded_twice(sales.drop(columns="id")),
    "bulk": in_bulk,
    "flag": lambda sales: with_cells(
        sales.assign(valid="Y"), 1000, valid="N", price=lambda rows: rows.price * RANDOM.uniform(0.1, 0.9, len(rows))
    ),
    "plots": lambda sales: with_cells(sales, 300, yr_built=2016, price=lambda rows: rows.price / 4),
    "placeholder_prices": lambda sales: with_cells(with_cells(sales, 200, price=9_999_999), 100, price=10_000),
    "placeholder_cells": lambda sales: with_cells(with_cells(sales, 200, sqft_living=0), 150, yr_built=-999),
    "year": lambda sales: with_cells(sales, 1, date=pd.Timestamp("2104-10-13")),
    "swapped": lambda sales: with_cells(sales, 1, lat=lambda rows: rows.long, long=47.5),
    "last_sale_date": lambda sales: with_cells(sales, 170, last_sale_date=pd.Timestamp("2009-03-01")),
}


def main() -> None:
    sales = pd.read_csv(DATA / "markets" / "king_county.csv", parse_dates=["date"], dtype={"price": float})
    is_test = sales.index % 5 == 4
    print("fault: test RMSLE, the card's RMSLE, test coverage; rows excluded")
    for name in sys.argv[1:] or FAULTS:
        model = glr_model.fit(FAULTS[name](sales[~is_test]), target="price")
        answer, prices = model.predict(sales[is_test]), sales.price[is_test]
        error = np.sqrt(np.mean(np.log(answer.value / prices) ** 2))
        covered = np.mean((answer.low <= prices) & (prices <= answer.high))
        excluded = [f"{some['count']} {some['code']}" for some in model.card["excluded"]]
        print(f"{name}: {error:.4f}, {model.card['held_out']['rmsle']:.4f}, {covered:.3f}; {', '.join(excluded)}")


if __name__ == "__main__":
    main()
