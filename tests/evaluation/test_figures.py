"""The figures of an evaluation, against scikit-learn, SciPy and their definitions."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import glr_model
from glr_model.evaluation.bootstrap import Bootstrap
from glr_model.evaluation.ratios import ratio_figures, ratio_study
from tests.support import made_up_sales

SALES = made_up_sales(300, seed=1)
PRICES = np.array(SALES["price"])


@pytest.fixture(scope="module")
def model():
    return glr_model.fit(made_up_sales(), target="price", feature_map="quadratic", target_transform="log")


@pytest.fixture(scope="module")
def older():
    return glr_model.fit(made_up_sales(), target="price", feature_map="linear", target_transform="log")


def by_definition(prices, estimates):
    ratios = estimates / prices
    median = np.median(ratios)
    return {
        "median_ratio": median,
        "cod": 100 * np.mean(np.abs(ratios - median)) / median,
        "prd": np.mean(ratios) / (estimates.sum() / prices.sum()),
        "prb": np.polyfit(np.log2((estimates / median + prices) / 2), (ratios - median) / median, 1)[0],
    }


def appraisals(count, seed):
    random = np.random.default_rng(seed)
    prices = random.lognormal(13, 0.5, count)
    return prices, 1.7 * prices**0.96 * random.lognormal(0, 0.12, count)


@pytest.mark.parametrize("options", [{}, {"estimate": "mean", "level": 0.5}])
def test_metrics_agree_with_scikit_learn(model, options):
    answer = model.predict(SALES, **options)
    estimates = answer.value
    assert model.evaluate(SALES, **options)["metrics"] == pytest.approx(
        {
            "n": 300,
            "mse": metrics.mean_squared_error(PRICES, estimates),
            "rmse": metrics.root_mean_squared_error(PRICES, estimates),
            "mae": metrics.mean_absolute_error(PRICES, estimates),
            "r2": metrics.r2_score(PRICES, estimates),
            "mape": metrics.mean_absolute_percentage_error(PRICES, estimates),
            "mdape": np.median(np.abs(estimates / PRICES - 1)),
            "ppe10": np.mean(np.abs(estimates - PRICES) <= 0.1 * PRICES),
            "rmsle": metrics.root_mean_squared_error(np.log(PRICES), np.log(estimates)),
            "coverage": np.mean((answer.low <= PRICES) & (answer.high >= PRICES)),
        }
    )


def test_ratio_statistics_are_their_definitions_whatever_the_seed(model):
    first, again, other = (model.evaluate(SALES, seed=seed)["ratio_study"] for seed in (0, 0, 1))
    expected = by_definition(PRICES, model.predict(SALES).value)
    assert {name: first[name] for name in expected} == pytest.approx(expected, rel=1e-9)
    assert first == again
    assert first["intervals"] != other["intervals"]
    assert first | {"intervals": None} == other | {"intervals": None}


def test_ratio_statistics_of_three_sales():
    figures = ratio_figures(np.array([100.0, 200, 400]), np.array([120.0, 200, 360]))
    assert figures["median_ratio"] == 1
    assert figures["cod"] == pytest.approx(10)
    assert figures["prd"] == pytest.approx(3.1 / 3 / (680 / 700))
    assert figures["prb"] == pytest.approx(stats.linregress(np.log2([110, 200, 380]), [0.2, 0, -0.1]).slope)


@pytest.mark.parametrize("count", [400, 3000])
def test_intervals_match_the_ordinary_bootstrap(count):
    prices, estimates = appraisals(count, seed=0)
    samples = np.random.default_rng(1).integers(count, size=(600, count))
    replicates = [by_definition(prices[rows], estimates[rows]) for rows in samples]
    for name, found in ratio_study(prices, estimates, Bootstrap(0))["intervals"].items():
        low, high = np.quantile([each[name] for each in replicates], [0.025, 0.975])
        assert [found["low"], found["high"]] == pytest.approx([low, high], abs=0.2 * (high - low)), name


def test_intervals_hold_the_market_figure_about_as_often_as_they_promise():
    truth, bootstrap = by_definition(*appraisals(400_000, seed=0)), Bootstrap(0)
    studies = [ratio_study(*appraisals(40, seed), bootstrap)["intervals"] for seed in range(1, 401)]
    for name, value in truth.items():
        assert 0.89 <= np.mean([each[name]["low"] <= value <= each[name]["high"] for each in studies]) <= 0.99, name


@pytest.mark.parametrize(
    ("spoil", "faults"),
    [
        (lambda prices, fair: fair, {}),
        (lambda prices, fair: 1.2 * fair, {"median_ratio": "above"}),
        (lambda prices, fair: prices * (fair / prices) ** 0.2, {"cod": "below"}),
        (lambda prices, fair: fair * (prices / np.median(prices)) ** -0.16, {"prd": "above", "prb": "below"}),
    ],
)
def test_the_verdict_names_what_is_outside_the_standard(spoil, faults):
    random = np.random.default_rng(0)
    prices = random.lognormal(13, 0.5, 2000)
    verdict = ratio_study(prices, spoil(prices, prices * random.lognormal(0, 0.08, 2000)), Bootstrap(0))["verdict"]
    assert {
        name: verdict[name] for name in ("median_ratio", "cod", "prd", "prb") if verdict[name] != "within"
    } == faults
    assert verdict["meets_standard"] == (not faults)


def test_deciles_run_from_the_cheapest_to_the_dearest(model):
    deciles, order = model.evaluate(SALES)["deciles"], np.argsort(PRICES, kind="stable")
    assert [each["metrics"]["n"] for each in deciles] == [30] * 10
    assert (deciles[0]["low"], deciles[-1]["high"]) == (PRICES.min(), PRICES.max())
    assert deciles[-1]["metrics"]["mae"] == pytest.approx(
        np.abs(model.predict(SALES).value - PRICES)[order[-30:]].mean()
    )


def test_a_group_has_the_figures_of_its_rows_alone(model):
    groups = model.evaluate(SALES, by=" ZIP ")["groups"]
    assert [each["value"] for each in groups] == ["01062", "02139", "07030", "98103"]
    alone = model.evaluate(
        {name: np.array(values)[np.array(SALES["zip"]) == "02139"] for name, values in SALES.items()}
    )
    assert groups[1] == {"value": "02139", "metrics": alone["metrics"], "ratio_study": alone["ratio_study"]}


def test_against_is_this_model_minus_that_one(model, older):
    evaluation, theirs = model.evaluate(SALES, against=older), older.evaluate(SALES)["metrics"]
    against = evaluation["against"]
    assert against["metrics"] == theirs
    for name, difference in against["difference"].items():
        assert difference["value"] == pytest.approx(evaluation["metrics"][name] - theirs[name])
        assert difference["low"] < difference["value"] < difference["high"]
    new, old = model.predict(SALES).value, older.predict(SALES).value
    assert against["moved"]["p90"] == pytest.approx(np.quantile(np.abs(new / old - 1), 0.9))
    assert against["moved"]["median_amount"] == pytest.approx(np.median(np.abs(new - old)))
    paired = stats.ttest_rel(np.abs(new - PRICES), np.abs(old - PRICES)).confidence_interval()
    mae = against["difference"]["mae"]
    assert [mae["low"], mae["high"]] == pytest.approx(paired, abs=0.12 * (paired.high - paired.low))


def test_a_model_differs_from_itself_by_nothing(model):
    against = model.evaluate(SALES, against=model)["against"]
    assert {figure for each in against["difference"].values() for figure in each.values()} == {0}
    assert set(against["moved"].values()) == {0}
