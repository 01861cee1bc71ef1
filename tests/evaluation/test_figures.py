"""The figures of an evaluation, against scikit-learn, SciPy and their definitions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import glr_model
from glr_model.errors import InvalidOption
from tests.support import made_up_sales

SALES = made_up_sales(300, seed=1)
PRICES = np.array(SALES["price"])


@pytest.fixture(scope="module")
def model():
    return glr_model.fit(made_up_sales(), target="price", feature_map="quadratic", target_transform="log")


@pytest.fixture(scope="module")
def older():
    return glr_model.fit(made_up_sales(), target="price", feature_map="linear", target_transform="log")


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


def test_the_seed_moves_only_the_intervals(model):
    first, again, other = (model.evaluate(SALES, seed=seed)["ratio_study"] for seed in (0, 0, 1))
    assert first["median_ratio"] == pytest.approx(np.median(model.predict(SALES).value / PRICES))
    assert first == again
    assert first["intervals"] != other["intervals"]
    assert (first["cod"], first["vei"]) == (other["cod"], other["vei"])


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


def test_someone_elses_estimates_are_scored_as_another_model_would_be(model, older):
    roll = older.predict(SALES).value.tolist()
    roll[3:6] = None, 0, "exempt"
    evaluation = model.evaluate(SALES | {"Assessed": roll}, estimates="assessed")
    assert [each["rows"] for each in evaluation["excluded"]] == [[3, 4], [5]]
    rest = {name: values[:3] + values[6:] for name, values in SALES.items()}
    theirs, expected = evaluation["estimates"], model.evaluate(rest, against=older)["against"]
    assert theirs["metrics"] == pytest.approx(expected["metrics"] | {"coverage": None})
    assert theirs["difference"]["rmse"] == pytest.approx(expected["difference"]["rmse"])
    assert theirs["ratio_study"]["cod"] == pytest.approx(older.evaluate(rest)["ratio_study"]["cod"])
    with pytest.raises(InvalidOption, match="holds the prices"):
        model.evaluate(SALES, estimates="price")


@pytest.mark.parametrize("period", ["month", "quarter", "year"])
def test_periods_are_those_of_pandas(model, period):
    starts = pd.to_datetime(SALES["date"][1:]).to_period(period[0].upper()).start_time.strftime("%Y-%m-%d")
    groups = model.evaluate(SALES | {"date": [None, *SALES["date"][1:]]}, period=period)["groups"]
    assert [(each["value"], each["metrics"]["n"]) for each in groups] == [
        *starts.value_counts().sort_index().items(),
        (None, 1),
    ]
    with pytest.raises(InvalidOption, match="not both"):
        model.evaluate(SALES, period=period, by="zip")


def drift(model, sales, **options):
    return [each["message"] for each in model.evaluate(sales, **options)["warnings"] if each["code"] == "drifted"]


def test_a_market_that_moved_or_scattered_has_drifted(model):
    assert "above their estimates" in drift(model, SALES | {"price": PRICES * 1.05})[0]
    assert "below their estimates" in drift(model, SALES | {"price": PRICES / 1.05}, estimate="mean")[0]
    assert "inside their ranges" in drift(model, SALES | {"price": PRICES * np.resize([1.08, 1 / 1.08], 300)})[0]


def test_a_shift_too_small_to_matter_is_no_drift():
    model = glr_model.fit(made_up_sales(5000), target="price", feature_map="spline", target_transform="log")
    sales = made_up_sales(5000, seed=1)
    assert not drift(model, sales | {"price": np.array(sales["price"]) * 1.012})


@pytest.mark.parametrize("transform", ["log", "none"])
def test_honest_samples_seldom_drift(transform):
    alarms = [
        bool(
            drift(
                glr_model.fit(
                    made_up_sales(200, seed), target="price", feature_map="quadratic", target_transform=transform
                ),
                made_up_sales(40 * seed, 100 + seed),
            )
        )
        for seed in range(1, 21)
    ]
    assert np.mean(alarms) <= 0.05
