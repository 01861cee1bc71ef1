"""The solver against dense NumPy, scikit-learn and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

import glr_model
from tests.support import codes, weights_of


def houses(n, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "sqft": random.uniform(500, 4000, n),
            "age": random.uniform(0, 90, n),
            "town": random.choice(list("abcde"), n, p=[0.4, 0.2, 0.2, 0.1, 0.1]),
            "roof": random.choice(["tile", "slate", "tin"], n),
            "count": random.integers(1, 4, n),
        }
    )
    effects = frame.town.map(dict(zip("abcde", [0, 40, -30, 80, 10], strict=True))) + 15 * (frame.roof == "slate")
    return frame.assign(price=300 + 0.1 * frame.sqft - frame.age + effects + random.normal(0, 20, n))


def fit(frame, feature_map="linear", **options):
    options.setdefault("features", ["sqft", "age", "town", "roof"])
    return glr_model.fit(frame, target="price", feature_map=feature_map, **options)


def dense(frame, columns=("sqft", "age", "town", "roof")):
    return pd.get_dummies(frame[list(columns)], prefix_sep="=", dtype=float)


# The sizes take QR, the Gram matrix, and several merged parts.
@pytest.mark.parametrize("n", [60, 5_000, 70_000])
@pytest.mark.parametrize("ridge", [0, 3.0])
def test_weighted_ridge_equals_scikit_learn_on_standardised_columns(n, ridge):
    frame = houses(n)
    columns = StandardScaler().fit(dense(frame), sample_weight=frame["count"]).transform(dense(frame))
    oracle = Ridge(alpha=ridge or 1e-9, solver="svd").fit(columns, frame.price, sample_weight=frame["count"])
    model = fit(frame, ridge=ridge, weight="count")
    assert model.predict(frame).value == pytest.approx(oracle.predict(columns), rel=1e-9)
    assert model.card["warnings"] == []


@pytest.mark.parametrize("intercept", [True, False])
def test_weights_and_standard_errors_equal_statsmodels(intercept):
    frame = houses(80)
    full = dense(frame)
    # Each category's first level is written in terms of the others, so that its weights average zero.
    basis = pd.DataFrame(np.eye(full.shape[1]), index=full.columns, columns=full.columns)
    for name in ("town", "roof"):
        first, *others = [column for column in full if column.startswith(name)]
        basis.loc[first, others] = -full[others].mean() / full[first].mean()
        basis = basis.drop(columns=first)
    if intercept:
        full["intercept"] = 1.0
        basis = basis.reindex(full.columns, fill_value=0.0).assign(intercept=(full.columns == "intercept") * 1.0)
    oracle = sm.OLS(frame.price, full @ basis).fit()
    values, variances = basis @ oracle.params, basis @ oracle.cov_params() @ basis.T
    weights = fit(frame, intercept=intercept).weights()
    assert {weight["term"] for weight in weights} == set(full.columns)
    for weight in weights:
        assert weight["weight"] == pytest.approx(values[weight["term"]], rel=1e-9)
        assert weight["std_error"] == pytest.approx(variances.loc[weight["term"], weight["term"]] ** 0.5, rel=1e-8)


def test_a_doubled_weight_equals_a_duplicated_row():
    frame = houses(50)
    weighted = fit(frame, "quadratic", weight="count", ridge=2.0)
    repeated = fit(frame.loc[frame.index.repeat(frame["count"])], "quadratic", ridge=2.0)
    for figures in ("train", "held_out"):
        assert weighted.card[figures] | {"n": 0} == pytest.approx(repeated.card[figures] | {"n": 0})
    by_term = {weight["term"]: weight for weight in repeated.weights()}
    for weight in weighted.weights():
        assert weight == pytest.approx(by_term[weight["term"]])


@pytest.mark.parametrize("n", [6, 40])
def test_the_minimum_norm_answer_equals_the_pseudoinverse(n):
    frame, asked = houses(n), houses(200, seed=1)
    frame["twice"], asked["twice"] = 2 * frame.sqft, asked.sqft[::-1].to_numpy()
    frame["region"], asked["region"] = np.where(frame.town < "c", "north", "south"), "north"
    features = ["sqft", "twice", "age", "town", "roof", "region"]
    asked = asked[asked.town.isin(frame.town) & asked.roof.isin(frame.roof)]
    training = dense(frame, features)
    scaler = StandardScaler().fit(training)
    weights = np.linalg.pinv(scaler.transform(training), rcond=1e-10) @ (frame.price - frame.price.mean())
    expected = scaler.transform(dense(asked, features).reindex(columns=training.columns, fill_value=0)) @ weights
    model = fit(frame, features=features, types=dict.fromkeys(features[3:], "category"))
    assert model.predict(asked).value == pytest.approx(expected + frame.price.mean(), rel=1e-9)


@pytest.mark.parametrize("n", [30, 8_000])
def test_dependent_columns_are_named_and_predictions_stay_exact(n):
    random = np.random.default_rng(0)
    floor1, floor2, age = random.uniform(300, 1500, (3, n)).round(1)
    table = {"floor1": floor1, "floor2": floor2, "total": floor1 + floor2, "age": age}
    price = 50 + 0.2 * floor1 + 0.1 * floor2 - 0.02 * age
    model = glr_model.fit(table | {"price": price}, target="price", feature_map="linear")
    assert model.predict(table).value == pytest.approx(price, rel=1e-12)
    (warning,) = model.card["warnings"]
    assert (warning["code"], warning["columns"]) == ("dependent_columns", ["floor1", "floor2", "total"])
    identified = [weight["term"] for weight in model.weights() if weight["std_error"] is not None]
    assert identified == ["intercept", "age"]


def test_a_category_nested_in_another_is_named_as_dependent():
    frame = houses(60)
    frame["region"] = np.where(frame.town < "c", "north", "south")
    (warning,) = fit(frame, features=["sqft", "town", "region", "roof"]).card["warnings"]
    assert warning["columns"] == ["town", "region"]


def test_thirty_thousand_levels_are_fitted_without_a_dense_block():
    random = np.random.default_rng(0)
    street, sqft = np.arange(90_000) % 30_000, random.uniform(500, 4000, 90_000)
    table = {"street": street, "sqft": sqft, "price": 500 + 0.1 * sqft + random.normal(0, 30, 30_000)[street]}
    model = glr_model.fit(table, target="price", feature_map="linear", types={"street": "category"})
    assert model.card["n_weights"] == 30_002
    assert model.card["train"]["rmse"] < 1e-9


def test_a_number_that_is_often_blank_gets_a_weight_for_that():
    frame = houses(300)
    frame["price"] = 100 + 0.1 * frame.sqft + 50 * (frame.town == "b")
    frame.loc[:29, "price"], frame.loc[:29, "sqft"] = 777 + 50 * (frame.town == "b"), np.nan
    model = fit(frame, features=["sqft", "town"])
    assert model.card["n_rows"] == 300
    assert weights_of(model)["sqft"] == pytest.approx(0.1)
    (unknown,) = model.predict([{"sqft": None, "town": "a"}])
    assert (unknown["value"], codes(unknown["warnings"])) == (pytest.approx(777), ["missing_value"])


@pytest.mark.parametrize("intercept", [True, False])
def test_a_rare_blank_level_is_fitted_as_it_is_predicted_with_the_average_effect(intercept):
    frame = houses(400)
    frame.loc[[1, 2, 3], "town"], frame.loc[[3, 4], "roof"] = None, None
    columns = [frame[["sqft", "age"]].assign(intercept=float(intercept))]
    for name in ("town", "roof"):
        levels = pd.get_dummies(frame[name].dropna(), dtype=float)
        columns.append((levels - levels.mean()).reindex(frame.index, fill_value=0).iloc[:, 1:])
    oracle = sm.OLS(frame.price, pd.concat(columns, axis=1).loc[:, lambda h: h.any()]).fit()
    model = fit(frame, intercept=intercept)
    assert model.predict(frame).value == pytest.approx(oracle.fittedvalues, rel=1e-10)
    # Rows with a blank are really refitted, which moves the levels' shares; the oracle holds them fixed.
    assert model.card["held_out"]["mse"] == pytest.approx(np.mean(oracle.get_influence().resid_press ** 2), rel=1e-4)
    for weight in model.weights()[: 2 + intercept]:
        assert weight["std_error"] == pytest.approx(oracle.bse[weight["term"]], rel=1e-9)


def test_log_target_gives_the_median_unless_asked_for_the_mean():
    table = {"x": [1, 1, 2, 2], "y": [100, 400, 200, 800]}
    model = glr_model.fit(table, target="y", feature_map="linear", target_transform="log")
    median, mean = model.predict([{"x": 1}]), model.predict([{"x": 1}], estimate="mean")
    assert (median.estimate, median.value[0]) == ("median", pytest.approx(200))
    assert (mean.estimate, mean.value[0]) == ("mean", pytest.approx(250))


@pytest.mark.parametrize(("curve", "chosen"), [(np.exp, "log"), (lambda line: 100 * line, "none")])
def test_target_transform_auto_finds_the_scale_on_which_the_target_is_linear(curve, chosen):
    x = np.linspace(1, 4, 100)
    table = {"x": x, "y": curve(x + np.random.default_rng(0).normal(0, 0.1, 100))}
    model = glr_model.fit(table, target="y", feature_map="linear", target_transform="auto")
    assert model.card["target_transform"] == chosen


def test_a_log_target_refuses_a_zero_by_its_row():
    with pytest.raises(glr_model.GLRError, match="row 1"):
        glr_model.fit({"x": [1, 2, 3], "y": [5, 0, 9]}, target="y", feature_map="linear", target_transform="log")


@pytest.mark.parametrize("ridge", [0, 2.0])
def test_far_more_columns_than_rows_equal_the_kernel_form(ridge):
    frame, vectors = houses(30), np.random.default_rng(0).normal(size=(600, 2)) * [0.003, 0.1]
    asked = houses(30, seed=1).assign(town=frame.town)

    def columns(rows):
        return np.column_stack([np.cos(rows[["sqft", "age"]] @ vectors.T), dense(rows, ["town"])])

    scaler = StandardScaler().fit(columns(frame))
    h = scaler.transform(columns(frame))
    inverse = np.linalg.pinv(h @ h.T + ridge * np.eye(30), rcond=1e-10)
    weights = h.T @ inverse @ (frame.price - frame.price.mean())
    feature_map = {"kind": "projections", "vectors": vectors.tolist()}
    model = fit(frame, feature_map, features=["sqft", "age", "town"], ridge=ridge)
    expected = scaler.transform(columns(asked)) @ weights + frame.price.mean()
    assert model.predict(asked).value == pytest.approx(expected, rel=1e-9)
    if ridge:
        noise = np.square(frame.price - model.predict(frame).value).sum() / (29 - np.trace(h @ h.T @ inverse))
        variances = noise * np.linalg.inv(h.T @ h + ridge * np.eye(h.shape[1])).diagonal() / scaler.var_
        assert [each["std_error"] for each in model.weights()[1:601]] == pytest.approx(np.sqrt(variances[:600]))
