"""The report's numbers, against the rules that made the sales."""

import dataclasses
import html
import re
from pathlib import Path

import numpy as np
import pytest

import glr_model
from glr_model.errors import InvalidModelFile
from glr_model.evaluation.bins import Bins
from glr_model.report import accuracy, effects
from glr_model.report.form import house_form
from service.report import render_report
from tests.support import made_up_sales


def fit(table, **options):
    return glr_model.fit(table, **{"target": "price", "feature_map": "linear"} | options)


def text_of(model):
    """What a reader of the report sees, with a bar between cells."""
    body = render_report(model, "town", 1, "2031-02-03T04:05:06Z").partition("<body>")[2]
    return html.unescape(" ".join(re.sub("<[^>]*>", "", re.sub("</(td|dd|dt)>", " | ", body)).split()))


def usual_values(model):
    return {feature["name"]: feature.get("usual") for feature in house_form(model)["features"]}


def curve_of(model, name):
    return next(curve for curve in effects.curves(model) if curve.feature.name == name)


@pytest.fixture(scope="module")
def town():
    """Prices rise 10% a year and to the north, and old houses' are four times as noisy."""
    random, n = np.random.default_rng(0), 4000
    day, age, north = random.integers(0, 730, n), random.uniform(0, 100, n), random.uniform(47, 47.5, n)
    roof = random.choice(["tile", "slate"], n)
    noise = random.normal(0, np.where(age > 80, 0.2, 0.05))
    return {
        "date": np.datetime64("2024-01-01") + day,
        "age": age,
        "roof": roof,
        "lat": north,
        "long": random.uniform(-122.5, -122, n),
        "price": np.exp(13 + 0.1 * day / 365 + 0.8 * (north - 47) + 0.2 * (roof == "slate") + noise),
    }


@pytest.fixture(scope="module")
def model(town):
    return glr_model.Model.from_bytes(fit(town, target_transform="log").to_bytes())


def test_the_trend_the_map_and_the_levels_are_the_true_ones(model):
    trend = curve_of(model, "date")
    assert np.polyfit(trend.at / 365, np.log1p(trend.effect[0]), 1)[0] == pytest.approx(0.1, abs=0.01)
    east, north, effect = effects.location(model)
    assert len(east) > 100
    assert np.log1p(effect) == pytest.approx(0.8 * (north - 47.25), abs=0.025)
    [roofs] = effects.levels(model)
    assert roofs.labels == ["slate", "tile"]
    assert np.log1p(roofs.effect[0]) == pytest.approx([0.1, -0.1], abs=0.01)


def test_the_noisy_houses_are_the_only_weak_spot(model):
    [spot] = accuracy.weak_spots(model).spots
    assert (spot.feature, spot.relation) == ("age", "≥")
    assert spot.value == pytest.approx(80, abs=5)
    assert spot.miss == pytest.approx(0.2 * np.sqrt(2 / np.pi), rel=0.15)


def test_each_weak_spot_as_printed_describes_the_sales_that_it_counts():
    random, n = np.random.default_rng(0), 40_000
    sales = {
        "long": random.uniform(-122.5, -121.7, n),
        "basement": random.uniform(0, 2050, n).round(),
        "built": random.integers(1900, 2020, n),
        "pool": (random.random(n) < 0.03).astype(int),
        "roof": random.choice(["tile", "slate", "straw"], n, p=[0.6, 0.38, 0.02]),
    }
    odd = (sales["long"] < -122.47) | (sales["basement"] > 1950) | (sales["built"] < 1905) | (sales["pool"] == 1)
    price = 300_000 * random.lognormal(0, np.where(odd | (sales["roof"] == "straw"), 0.3, 0.03))
    text = text_of(fit(sales | {"price": price}, types={"pool": "number"}))
    found = re.findall(r"(long|basement|built|pool|roof) is (\S+)( or more| or less)? \| ([\d,]+) \|", text)
    assert {name for name, *_ in found} == set(sales)
    for name, value, side, count in found:
        edge = value if name == "roof" else float(value.replace(",", "").replace("−", "-"))
        test = {" or more": np.greater_equal, " or less": np.less_equal, "": np.equal}[side]
        assert f"{test(sales[name], edge).sum():,}" == count
    assert re.search(r"basement is 1,9\d\d or more", text) and re.search(r"built is 190\d or less", text)
    assert "pool is 1 |" in text


def test_a_zip_is_worth_what_its_houses_fetch_though_the_coordinates_take_the_credit(town):
    zips = np.array(["98001", "98002", "98003", "98004", "98005"])[((town["lat"] - 47) * 10).astype(int)]
    model = fit(town | {"zip": zips, "long": town["long"] / 10 - 110}, target_transform="log")
    by_zip = next(levels for levels in effects.levels(model) if levels.feature.name == "zip")
    assert by_zip.labels == ["98005", "98004", "98003", "98002", "98001"]
    assert np.log1p(by_zip.effect[0]) == pytest.approx([0.16, 0.08, 0, -0.08, -0.16], abs=0.015)


def test_the_shares_of_influence_are_all_there(model):
    shares = dict(re.findall(r"(\w+) \| (\d+)% \|", text_of(model).split("What moves")[1].split("Each picture")[0]))
    assert sum(map(int, shares.values())) == 100
    assert {name: int(share) / 100 for name, share in shares.items()} == pytest.approx(
        model.card["importance"], abs=0.01
    )
    assert "location" in shares


def test_the_period_and_the_local_index_are_those_of_the_sales():
    sales = made_up_sales(2000)
    years = (np.array(sales["date"], "datetime64[D]") - np.datetime64("2024-01-01")).astype(float) / 365
    booming = np.array(sales["zip"]) == "07030"
    text = text_of(fit(sales | {"price": sales["price"] * np.exp(0.2 * years * booming)}, feature_map="auto"))
    assert "The sales run from 1 January 2024 to 30 November 2025." in text
    rises = {code: int(rise) for code, rise in re.findall(r"(\d{5}) \| \+(\d+)[.\d]*% \| \S+ to", text)}
    assert rises == pytest.approx({"07030": 54, "02139": 7, "01062": 7, "98103": 7}, abs=7)


def test_no_date_is_before_the_first_sale():
    months = np.arange("2015-01", "2017-01", dtype="datetime64[M]").repeat(61).astype(str)
    text = text_of(fit({"date": months, "price": np.arange(len(months)) + 1000.0}))
    assert "in January 2015" in text and "2014" not in text
    assert "run from January 2015 to December 2016. The model was fitted on 3 February 2031." in text


def test_curves_span_usual_values_and_keep_a_zero_that_means_never_apart():
    random, n = np.random.default_rng(0), 5000
    renovated = np.where(random.random(n) < 0.1, random.integers(1950, 2016, n), 0)
    lot = random.lognormal(9, 1, n).round()
    price = 100 + np.maximum(renovated - 1940, 0) + random.normal(0, 1, n)
    model = fit({"renovated": renovated, "lot": lot, "price": price})
    curve, usual = curve_of(model, "renovated"), usual_values(model)
    assert 1950 <= curve.at[0] < 1956 and 2010 < curve.at[-1] <= 2015
    at_zero, latest = model.predict([{"renovated": year, "lot": 8000} for year in (0, curve.at[-1])]).value
    assert curve.effect[0, -1] - curve.at_zero == pytest.approx(latest - at_zero)
    assert 1950 <= min(usual["renovated"]) < 1960
    assert [min(usual["lot"]), max(usual["lot"])] == pytest.approx(np.quantile(lot, [0.05, 0.95]), rel=0.4)


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[1].glob("stored/format-1/*.glr")), ids=lambda p: p.stem)
def test_a_model_of_format_1_has_a_report_that_says_what_it_lacks(path):
    text = text_of(glr_model.load(path))
    assert "Median ratio" in text and "Refit the model to get those" in text
    assert "–" not in text


def test_the_ratio_study_and_the_bands_are_of_held_out_estimates():
    random = np.random.default_rng(1)
    x = random.uniform(1, 2, 40)
    price = 100 * x + random.normal(0, 10, 40)
    held_out = np.array([np.polyval(np.polyfit(np.delete(x, i), np.delete(price, i), 1), x[i]) for i in range(40)])
    model, ratios = fit({"size": x, "price": price}), held_out / price
    assert model.figures.ratios["median_ratio"] == pytest.approx(np.median(ratios))
    assert model.figures.ratios["prd"] == pytest.approx(ratios.mean() * price.sum() / held_out.sum())
    bins = Bins.of(model.figures.tallies.by_estimate)
    assert bins.sales.sum() == pytest.approx(40)
    assert bins.mse @ bins.sales == pytest.approx(np.square(price - held_out).sum())


@pytest.mark.parametrize("overlap", [0.0, 0.98])
def test_margins_hold_the_true_effect(overlap):
    held = []
    for seed in range(60):
        a, other, noise = np.random.default_rng(seed).normal(size=(3, 300))
        b = overlap * a + np.sqrt(1 - overlap**2) * other
        curve = curve_of(fit({"a": a, "b": b, "price": 50 + 2 * a + b + noise}), "a")
        truth = 2 * (curve.at - np.average(curve.bins.centre, weights=curve.bins.sales))
        held.append(((curve.effect[1] <= truth) & (truth <= curve.effect[2])).mean())
        assert (curve.effect[2] - curve.effect[1]).min() < 1
    assert np.mean(held) > 0.93


def test_a_column_that_others_fix_is_marked():
    up, down, age = np.random.default_rng(0).uniform(500, 1500, (3, 200))
    model = fit({"up": up, "down": down, "total": up + down, "age": age, "price": 3 * up + down + np.sin(age)})
    assert {curve.feature.name for curve in effects.curves(model) if curve.entangled} == {"up", "down", "total"}


def test_an_unusual_sale_does_not_show(town):
    mansion = {"date": np.datetime64("2031-06-01"), "age": 7777.0, "roof": "gold", "lat": 48.9, "long": -120.0}
    sales = {name: np.append(values, mansion.get(name, 9.87e6)) for name, values in town.items()}
    sales["age"] = ["ask Mrs Doe", *sales["age"][1:].astype(str)]
    model = fit(sales, target_transform="log", features=list(mansion))
    assert "Mrs Doe" in str(model.card["warnings"])
    assert curve_of(model, "age").at.max() < 100
    assert max(usual_values(model)["age"]) <= 100
    assert effects.location(model)[1].max() < 47.6
    assert accuracy.agreement(model).sales is None
    assert min(model.figures.cloud[2].min(), model.figures.places.cells[2].min()) > 4.99
    page = render_report(model, "town", 1)
    assert not [text for text in (">gold<", "Mrs Doe", "June 2031", "7,780", "9,870,000") if text in page]


def test_kept_sales_are_plotted():
    sales = made_up_sales(50)
    assert accuracy.agreement(fit(sales, comparables=True)).sales[1].tolist() == sales["price"]


@pytest.mark.parametrize(
    "table",
    [
        {"size": [1, 2, 3], "price": [2, 4, 7]},
        {"kind": ["a", "b"] * 15, "price": [-1, 0, 4] * 10},
        {"size": range(40), "price": [5] * 40},
        {"size": [1e-90 * i for i in range(60)], "price": [1e90 * (i % 7 + i) for i in range(60)]},
        {"built": [f"2024-01-0{i % 3 + 1}" for i in range(60)], "gaps": [None, 1, 2, 4] * 15, "price": range(1, 61)},
    ],
)
def test_odd_models_have_reports(table):
    model = fit({name: list(values) for name, values in table.items()})
    text = text_of(model)
    assert f"from {len(table['price'])} sales" in text
    assert "–" not in text


def test_a_file_whose_figures_name_another_feature_is_refused(model):
    tallies = model.figures.tallies.model_copy(update={"number_slots": (0, 1, 2, 9)})
    forged = dataclasses.replace(model, figures=model.figures.model_copy(update={"tallies": tallies}))
    with pytest.raises(InvalidModelFile):
        glr_model.Model.from_bytes(forged.to_bytes())
