"""A made-up county whose truth is known: zips of different worth, houses that suit their zips, and a moving market."""

import numpy as np

ZIPS = 25
FIRST_DAY, DAYS = np.datetime64("2020-01-01"), 1461


def market(day, west):
    """In logarithms: a rise with a dip in the third year. The west gains 4% a year on the east."""
    years = day / 365.25
    return 0.05 * years - 0.08 * np.exp(-np.square((years - 2.5) / 0.4)) + 0.04 * (west - 0.4) * years


def county(count, seed):
    """The columns, and each house's median price."""
    random, worth = np.random.default_rng(seed), np.random.default_rng(99).normal(0, 0.3, ZIPS)
    east, north = random.uniform(0, 5, (2, count))
    zone = east.astype(int) * 5 + north.astype(int)
    above = np.exp(random.normal(7.2 + 0.4 * worth[zone], 0.3)).round()
    basement = (above * random.uniform(0, 0.4, count) * (random.random(count) < 0.5)).round()
    grade = np.clip(np.rint(7 + 2 * np.log(above / 1340) + 2 * worth[zone] + random.normal(0, 0.7, count)), 3, 12)
    garage, day = random.integers(0, 4, count) * 200.0, random.integers(0, DAYS, count)
    value = 12.6 + 0.6 * np.log((above + basement) / 1500) + 0.08 * (grade - 7) + 1e-4 * garage + worth[zone]
    value += 0.08 * np.sin(4 * east) * np.sin(4 * north) + market(day, east < 2)
    columns = {"sqft": above + basement, "above": above, "grade": grade, "garage": garage}
    columns |= {"zip": (98001 + zone).astype(str), "side": np.where(east < 2, "west", "east")}
    columns |= {"lat": 47.2 + 0.08 * north, "long": -122.5 + 0.12 * east, "date": (FIRST_DAY + day).astype(str)}
    return columns | {"price": np.exp(value + random.normal(0, 0.1, count)).round()}, np.exp(value)


def only(columns, *names):
    return {name: columns[name] for name in names}


def some(columns, rows):
    return {name: values[rows] for name, values in columns.items()}


def log_error(estimates, prices):
    return np.sqrt(np.mean(np.square(np.log(estimates / prices))))


def numbered_areas(count):
    """Sales in 40 areas whose numbers say nothing of where they lie; and what each house is worth."""
    random = np.random.default_rng(3)
    centres, rates = random.uniform(0, 0.3, (2, 40)), random.lognormal(5.5, 0.35, 40)
    area, sqft = random.integers(40, size=count), random.integers(700, 3500, count)
    north, east = centres[:, area] + random.normal(0, 0.002, (2, count))
    worth = rates[area] * sqft
    sales = {"area": area + 1, "sqft": sqft, "lat": 47 + north, "long": east - 122}
    return sales | {"price": (worth * random.lognormal(0, 0.08, count)).round()}, worth
