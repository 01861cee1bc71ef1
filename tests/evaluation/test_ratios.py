"""The ratio study, against assesspy, its definitions and simulated rolls."""

import assesspy
import numpy as np
import pytest
from scipy import stats

from glr_model.evaluation.bootstrap import Bootstrap
from glr_model.evaluation.ratios import ratio_study

BOOTSTRAP = Bootstrap(0)


def by_definition(prices, estimates):
    ratios = estimates / prices
    median, count = np.median(ratios), len(prices)
    groups = np.array_split(
        ratios[np.argsort(estimates / median + prices)], 2 if count <= 50 else 4 if count <= 500 else 10
    )
    ranks = stats.rankdata(prices)
    return {
        "median_ratio": median,
        "cod": 100 * np.mean(np.abs(ratios - median)) / median,
        "prd": np.mean(ratios) / (estimates.sum() / prices.sum()),
        "prb": np.polyfit(np.log2((estimates / median + prices) / 2), (ratios - median) / median, 1)[0],
        "vei": 100 * (np.median(groups[-1]) - np.median(groups[0])) / median,
        "mki": np.cov(estimates / estimates.mean(), ranks)[0, 1] / np.cov(prices / prices.mean(), ranks)[0, 1],
    }


def appraisals(count, seed):
    random = np.random.default_rng(seed)
    prices = random.lognormal(13, 0.5, count)
    return prices, 1.7 * prices**0.96 * random.lognormal(0, 0.12, count)


def test_ratio_statistics_of_three_sales():
    figures = ratio_study(np.array([100.0, 200, 400]), np.array([120.0, 200, 360]))
    assert figures["median_ratio"] == 1
    assert figures["cod"] == pytest.approx(10)
    assert figures["prd"] == pytest.approx(3.1 / 3 / (680 / 700))
    assert figures["prb"] == pytest.approx(stats.linregress(np.log2([110, 200, 380]), [0.2, 0, -0.1]).slope)


@pytest.mark.parametrize("count", [400, 3000])
def test_intervals_match_the_ordinary_bootstrap(count):
    prices, estimates = appraisals(count, seed=0)
    samples = np.random.default_rng(1).integers(count, size=(600, count))
    replicates = [by_definition(prices[rows], estimates[rows]) for rows in samples]
    for name, found in ratio_study(prices, estimates, BOOTSTRAP)["intervals"].items():
        low, high = np.quantile([each[name] for each in replicates], [0.025, 0.975])
        assert [found["low"], found["high"]] == pytest.approx([low, high], abs=0.2 * (high - low)), name


def test_intervals_hold_the_market_figure_about_as_often_as_they_promise():
    truth = by_definition(*appraisals(400_000, seed=0))
    truth["vei"] = np.mean([by_definition(*appraisals(50, seed))["vei"] for seed in range(1000, 1500)])
    studies = [ratio_study(*appraisals(40, seed), BOOTSTRAP)["intervals"] for seed in range(1, 401)]
    for name, value in truth.items():
        assert 0.89 <= np.mean([each[name]["low"] <= value <= each[name]["high"] for each in studies]) <= 0.99, name


@pytest.mark.parametrize(
    ("spoil", "faults"),
    [
        (lambda prices, fair: fair, {}),
        (lambda prices, fair: 1.2 * fair, {"median_ratio": "above"}),
        (lambda prices, fair: prices * (fair / prices) ** 0.2, {"cod": "below"}),
        (
            lambda prices, fair: fair * (prices / np.median(prices)) ** -0.16,
            {"prd": "above", "prb": "below", "vei": "below"},
        ),
    ],
)
def test_the_verdict_names_what_is_outside_the_standard(spoil, faults):
    random = np.random.default_rng(0)
    prices = random.lognormal(13, 0.5, 2000)
    verdict = ratio_study(prices, spoil(prices, prices * random.lognormal(0, 0.08, 2000)), BOOTSTRAP)["verdict"]
    assert {
        name: verdict[name] for name in ("median_ratio", "cod", "prd", "prb", "vei") if verdict[name] != "within"
    } == faults
    assert verdict["meets_standard"] == (faults in ({}, {"cod": "below"}))
    assert ("COD" in verdict["summary"]) == ("cod" in faults)


@pytest.mark.parametrize("count", [20, 50, 51, 500, 501])
def test_the_figures_are_their_definitions(count):
    prices, estimates = appraisals(count, seed=2)
    study, expected = ratio_study(prices, estimates), by_definition(prices, estimates)
    assert {name: study[name] for name in expected} == pytest.approx(expected, rel=1e-9)
    assert ratio_study(prices[:19], estimates[:19])["vei"] is None


@pytest.mark.filterwarnings("ignore:.*(flagged as outliers|inplace keyword)")
def test_cook_countys_sample_agrees_with_assesspy_whole_and_trimmed():
    sample = assesspy.ccao_sample()
    study = ratio_study(sample.sale_price.to_numpy(float), sample.estimate.to_numpy(float))
    inside = sample[~assesspy.is_outlier(sample.estimate / sample.sale_price)].reset_index()
    assert study["trimmed"]["n"] == len(inside) < len(sample)
    for ours, sales in ((study, sample), (study["trimmed"], inside)):
        for name in ("cod", "prd", "prb", "mki"):
            assert ours[name] == pytest.approx(getattr(assesspy, name)(sales.estimate, sales.sale_price), rel=1e-9)


def fair_roll(count, seed):
    random = np.random.default_rng(seed)
    worth = random.lognormal(13, 0.5, count)
    return worth * random.lognormal(0, 0.1, count), worth * random.lognormal(0, 0.07, count)


def test_five_junk_sales_do_not_fail_a_fair_roll():
    prices, estimates = fair_roll(500, seed=0)
    prices[:5] /= 20
    study = ratio_study(prices, estimates, BOOTSTRAP)
    assert (study["cod"] > 15, study["trimmed"]["n"], study["verdict"]["meets_standard"]) == (True, 495, True)


def test_a_fair_roll_seldom_fails_a_small_study():
    verdicts = [ratio_study(*fair_roll(20, seed), BOOTSTRAP)["verdict"]["meets_standard"] for seed in range(300)]
    assert None not in verdicts
    assert np.mean(verdicts) > 0.95
