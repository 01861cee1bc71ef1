"""Data that several test files share."""

import re

import numpy as np

NIST_SETS = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley", *(f"Wampler{n}" for n in range(1, 6))]
_CERTIFIED = re.compile(r"\s+(B\d+)\s+(\S+)\s+(\S+)\s*$")


def made_up_sales(n=400, seed=0):
    """Columns of sales whose log price is a smooth function of the features, plus 8% noise."""
    random = np.random.default_rng(seed)
    zips = {"02139": 0.5, "01062": -0.3, "07030": 0.2, "98103": 0.0}
    sqft = random.integers(600, 4000, n)
    beds = np.clip(sqft // 800 + random.integers(0, 3, n), 1, 6)
    zip_code = random.choice(list(zips), n)
    day = random.integers(0, 700, n)
    log_price = 7.2 + 0.75 * np.log(sqft) + 0.02 * beds + [zips[code] for code in zip_code] + 1e-4 * day
    return {
        "sqft": sqft.tolist(),
        "beds": beds.tolist(),
        "zip": zip_code.tolist(),
        "date": (np.datetime64("2024-01-01") + day.astype("timedelta64[D]")).astype(str).tolist(),
        "price": np.exp(log_price + random.normal(0, 0.08, n)).round(-2).tolist(),
    }


def as_rows(columns):
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def codes(notices):
    return [notice["code"] for notice in notices]


def weights_of(model):
    return {weight["term"]: weight["weight"] for weight in model.weights()}


def read_nist(path):
    """A NIST StRD set: its columns, the options that fit it, and the certified (weight, standard error)s."""
    lines = path.read_text().splitlines()
    certified = {found[1]: (float(found[2]), float(found[3])) for line in lines if (found := _CERTIFIED.match(line))}
    y, *xs = zip(*(map(float, line.split()) for line in lines[60:] if line.strip()), strict=True)
    columns = {"y": list(y)} | {f"x{index + 1}": list(x) for index, x in enumerate(xs)}
    intercept = "B0" in certified
    feature_map = {"kind": "polynomial", "degree": (len(certified) - intercept) // len(xs)}
    return columns, {"target": "y", "feature_map": feature_map, "intercept": intercept}, list(certified.values())


def correct_digits(value, certified):
    return 15.0 if value == certified else min(15.0, -np.log10(abs(value - certified) / (abs(certified) or 1)))
