"""Comparables, confidence and the drift warning on real sales.

uv run python -m benchmarks.valuing.quality [MARKET ...]

Every fifth sale is left out of the fit. Comparables are those of 1,000 of these houses.
"""

import sys

import numpy as np
import pandas as pd

import glr_model
from benchmarks.accuracy.splits import MARKETS, random_splits

FLOOR_AREAS = {"king_county": "sqft_living", "seattle": "tot_sf", "lucas_county": "TLA"}
HOUSES, MILE = 1000, 1609.344


def comparables(model, houses: pd.DataFrame, prices: np.ndarray, area: str, **options) -> str:
    answers = model.predict(houses, comparables=5, **options).rows()
    full = np.array([len(answer.get("comparables", ())) == 5 for answer in answers])
    sets = [answer["comparables"] for answer, is_full in zip(answers, full, strict=True) if is_full]
    metres, areas, adjusted = np.array(
        [[(each["metres"], each["features"][area], each["adjusted_price"]) for each in found] for found in sets], float
    ).transpose(2, 0, 1)
    values = np.array([answer["value"] for answer in answers], float)[full]
    theirs, ours = (np.log(each / prices[full]) for each in (adjusted.mean(axis=1), values))
    alike = np.abs(areas / houses[area].to_numpy()[full, None] - 1) <= 0.25
    return (
        f"{np.mean(metres <= MILE):.1%} within a mile, {alike.mean():.1%} within 25% in area; their mean errs "
        f"{np.sqrt(np.mean(theirs**2) / np.mean(ours**2)):.2f} times the model (RMSLE), "
        f"{np.median(np.abs(theirs)) / np.median(np.abs(ours)):.2f} (median)"
    )


def confidence(model, houses: pd.DataFrame, prices: np.ndarray) -> str:
    answers = pd.DataFrame(model.predict(houses, confidence=True, partial=True).rows()).assign(price=prices)
    answers = answers.dropna(subset="value").sort_values("within_10")
    answers["close"] = (answers.value - answers.price).abs() <= 0.1 * answers.price
    fifths = answers.groupby(np.arange(len(answers)) * 5 // len(answers))[["within_10", "close"]].mean()
    said = ", ".join(f"{100 * claimed:.0f}/{100 * real:.0f}" for claimed, real in fifths.to_numpy())
    return (
        f"said/real by fifth {said}; errors are {(np.log(answers.price / answers.value) / answers.fsd).std():.2f} FSD"
    )


def false_alarms(model, sales: pd.DataFrame) -> str:
    parts = [sales.iloc[rows] for size in (50, 400) for rows in np.array_split(range(len(sales)), len(sales) // size)]
    alarms = [any(each["code"] == "drifted" for each in model.evaluate(part)["warnings"]) for part in parts]
    return f"{sum(alarms)} of {len(alarms)} honest samples"


def main(names: list[str]) -> None:
    for source in (each for each in MARKETS if each.name in names):
        split = next(random_splits(source))
        model = glr_model.fit(split.train, target=source.target, comparables=True)
        sales = split.test.sample(frac=1, random_state=0)
        prices = sales[source.target].to_numpy(float)
        print(source.name)
        if area := FLOOR_AREAS.get(source.name):
            houses = sales[:HOUSES]
            print("  comparables, own date:", comparables(model, houses, prices[:HOUSES], area))
            # The prices are moved to that date as the model moves its own estimates.
            newest = model.card["period"]["last"]
            moved = prices[:HOUSES] * model.predict(houses, as_of=newest).value / model.predict(houses).value
            print("  comparables, newest date:", comparables(model, houses, moved, area, as_of=newest))
        print("  confidence:", confidence(model, sales, prices))
        print("  drifted:", false_alarms(model, sales[:2000]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["king_county", "seattle"])
