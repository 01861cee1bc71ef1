"""The tables that are timed, and the peers' models of them."""

import numpy as np
import pandas as pd

CUBIC = {"kind": "polynomial", "degree": 3}


def generated(rows: int, numbers: int = 10, zips: int = 70, seed: int = 0) -> pd.DataFrame:
    """Skewed numbers and a zip code, with a price that bends in each number."""
    random = np.random.default_rng(seed)
    values = (1000 * random.lognormal(0, 0.3, (numbers, rows))).round(1)
    zip_index = random.integers(0, zips, rows)
    price = 2e5 + 9e3 * np.sqrt(values).mean(axis=0) + 2e5 * (zip_index * 0.618 % 1) + random.normal(0, 2e4, rows)
    labels = np.array([str(10_001 + index) for index in range(zips)], dtype=object)
    columns = {f"size_{index}": column for index, column in enumerate(values)}
    return pd.DataFrame(columns | {"zip": labels[zip_index], "price": price.round()})


def cubed(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The numbers' standardised powers 1 to 3, as the peers take them; and the means and deviations."""
    numbers = frame.drop(columns=["zip", "price"]).to_numpy()
    means, deviations = numbers.mean(axis=0), numbers.std(axis=0)
    count = numbers.shape[1]
    powers = np.empty((len(frame), 3 * count), order="F")
    scaled = np.divide(numbers - means, deviations, out=powers[:, :count])
    np.multiply(scaled, scaled, out=powers[:, count : 2 * count])
    np.multiply(scaled, powers[:, count : 2 * count], out=powers[:, 2 * count :])
    return powers, means, deviations


def king_county() -> pd.DataFrame:
    from benchmarks.accuracy.splits import DATA

    frame = pd.read_csv(DATA / "markets" / "king_county.csv", dtype={"zipcode": str}).drop(columns="id")
    return frame.assign(date=pd.to_datetime(frame.date))


def boosted(frame: pd.DataFrame):
    """LightGBM on King County, set as in the accuracy benchmark: the booster, and the half-width of a range."""
    from benchmarks.accuracy.peers import lightgbm_booster

    features = frame.drop(columns="price").astype({"zipcode": "category"})
    features["date"] = (features.date - pd.Timestamp(0)).dt.days
    logs = np.log(frame.price.to_numpy())
    booster = lightgbm_booster(features, logs)
    return booster, np.quantile(np.abs(booster.predict(features) - logs), 0.9)
