"""Data that several test files share."""

import numpy as np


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
        "date": (np.datetime64("2024-01-01") + day).astype(str).tolist(),
        "price": np.exp(log_price + random.normal(0, 0.08, n)).round(-2).tolist(),
    }


def as_rows(columns):
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
