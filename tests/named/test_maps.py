"""Each named map is the function that its name says."""

import math

import numpy as np
import pytest
from scipy.interpolate import make_lsq_spline

import glr_model
from glr_model.errors import InvalidOption, TooLarge
from tests.support import codes, made_up_sales, weights_of

SQFT = np.arange(1000.0, 4001, 500)
PRICE = np.array([200, 260, 250, 330, 420, 400, 520])
ACTIVATIONS = {
    "square": lambda t: t**2,
    "exp": lambda t: 1 / np.exp(t),
    "sigmoid": lambda t: 1 / (1 + np.exp(t)),
    "cos": np.cos,
}


def polynomial(degree, **more):
    return {"kind": "polynomial", "degree": degree, **more}


def fit(feature_map, price, **features):
    return glr_model.fit(features | {"price": price}, target="price", feature_map=feature_map)


def test_weights_are_in_the_users_units():
    model = fit("linear", [200, 300, 400], sqft=[1000, 2000, 3000])
    assert weights_of(model) == {"intercept": 100, "sqft": 0.1}
    assert model.card["warnings"] == []


@pytest.mark.parametrize(("degree", "r2"), [(2, 0.93827), (3, 0.93849), (6, 1)])
def test_training_fit_of_known_polynomials(degree, r2):
    assert round(fit(polynomial(degree), PRICE, sqft=SQFT).card["train"]["r2"], 5) == r2


@pytest.mark.parametrize("ridge", [0, 0.5])
@pytest.mark.parametrize(
    "feature_map",
    [
        polynomial(3),
        polynomial(9),
        "spline",
        *({"kind": "projections", "activation": g, "count": 4} for g in ACTIVATIONS),
    ],
)
def test_rescaling_or_shifting_a_column_changes_no_prediction(feature_map, ridge):
    asked = np.array([1100.0, 2750, 4200])
    estimates = [
        glr_model.fit({"sqft": change(SQFT), "price": PRICE}, target="price", feature_map=feature_map, ridge=ridge)
        .predict({"sqft": change(asked)})
        .value
        for change in (lambda x: x, lambda x: x * 0.0929, lambda x: x * 1e7 + 3e9)
    ]
    assert estimates[1] == pytest.approx(estimates[0], rel=1e-9)
    assert estimates[2] == pytest.approx(estimates[0], rel=1e-9)


def test_shown_weights_reproduce_the_model():
    x, y = [20, 25, 30, 35, 40], [194, 85, 57, 43, 31]
    weights = weights_of(fit(polynomial(4), y, x=x))
    assert list(weights) == ["intercept", "x", "x^2", "x^3", "x^4"]
    assert np.polyval(list(weights.values())[::-1], x) == pytest.approx(y, rel=1e-9)


def test_cross_terms_are_named_and_recovered():
    sqft, age = np.random.default_rng(0).uniform(1, 9, (2, 40))
    weights = weights_of(fit(polynomial(3, interactions=True), 5 + 2 * sqft * age - sqft**2 * age, sqft=sqft, age=age))
    assert len(weights) == math.comb(2 + 3, 3)
    assert weights == pytest.approx(
        dict.fromkeys(weights, 0) | {"intercept": 5, "sqft*age": 2, "sqft^2*age": -1}, abs=1e-9
    )


@pytest.mark.parametrize(("feature_map", "degree"), [("linear", 1), ("quadratic", 2), (polynomial(5), 5)])
def test_a_degree_p_map_has_d_times_p_terms(feature_map, degree):
    a, b, c, price = np.random.default_rng(0).normal(size=(4, 30))
    assert fit(feature_map, price, a=a, b=b, c=c).card["n_weights"] == 1 + 3 * degree


def test_training_error_never_rises_with_degree_and_is_zero_at_rank_n():
    x, y = np.random.default_rng(0).uniform(1, 10, (2, 12))
    errors = [fit(polynomial(degree), y, x=x).card["train"]["mse"] for degree in range(1, 16)]
    assert all(np.diff(errors[:11]) < 0)
    assert errors[9] > 1e-6
    assert max(errors[10:]) < 1e-15


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_given_vectors_are_the_formula_on_raw_features(activation):
    a, b, y = np.random.default_rng(0).uniform(0, 2, (3, 50))
    vectors = [[1.0, -0.5], [0.3, 0.8], [-1.2, 0.1]]
    h = np.column_stack([np.ones(50), ACTIVATIONS[activation](np.column_stack([b, a]) @ np.transpose(vectors))])
    feature_map = {"kind": "projections", "activation": activation, "vectors": vectors}
    model = glr_model.fit({"a": a, "b": b, "y": y}, target="y", features=["b", "a"], feature_map=feature_map)
    expected = np.linalg.lstsq(h, y)[0]
    assert list(weights_of(model).values()) == pytest.approx(expected, rel=1e-9)
    assert model.predict({"a": a, "b": b}).value == pytest.approx(h @ expected, rel=1e-9)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("seed", range(5))
def test_drawn_projections_suit_the_scale_of_the_data(activation, seed):
    sqft = np.arange(1000.0, 3001, 100)
    feature_map = {"kind": "projections", "activation": activation, "count": 50}
    model = glr_model.fit({"sqft": sqft, "price": 0.15 * sqft}, target="price", feature_map=feature_map, seed=seed)
    between = sqft[:-1] + 50
    assert np.mean(np.square(model.predict({"sqft": between}).value - 0.15 * between)) < 0.001 * np.var(0.15 * between)


def test_the_seed_fixes_the_drawn_projections():
    sales, feature_map = made_up_sales(), {"kind": "projections", "count": 10}
    first, again, other = (glr_model.fit(sales, target="price", feature_map=feature_map, seed=s) for s in (1, 1, 2))
    assert first.to_bytes() == again.to_bytes() != other.to_bytes()


@pytest.mark.parametrize("degree", [1, 3])
def test_splines_equal_scipy_within_the_data_and_its_tangent_beyond(degree):
    random = np.random.default_rng(0)
    x = np.sort(random.uniform(0, 10, 100))
    y, knots = 9 + np.sin(x) + random.normal(0, 0.1, 100), [2.0, 3.5, 7.0]
    oracle = make_lsq_spline(x, y, [*[x[0]] * (degree + 1), *knots, *[x[-1]] * (degree + 1)], k=degree)
    asked = np.append(np.linspace(-5, 15, 81), knots)
    nearest = asked.clip(x[0], x[-1])
    model = fit({"kind": "spline", "degree": degree, "knots": {" X": knots}}, y, x=x)
    expected = oracle(nearest) + oracle(nearest, 1) * (asked - nearest)
    assert model.predict({"x": asked}).value == pytest.approx(expected, rel=1e-9)


def test_splines_go_on_straight_past_the_data():
    sqft = np.arange(1000.0, 3001, 250)
    answers = fit("spline", 0.15 * sqft, sqft=sqft).predict([{"sqft": 3001}, {"sqft": 6000}], level=0.5)
    assert answers.value == pytest.approx([450.15, 900])
    assert [codes(answer["warnings"]) for answer in answers] == [["out_of_range"]] * 2


def test_a_spline_in_a_feature_with_few_values_has_no_spare_columns():
    random = np.random.default_rng(0)
    pool, beds, sqft = random.integers(0, 2, 99), random.integers(1, 6, 99), random.uniform(1, 9, 99)
    price = 3 * pool + (beds - 3) ** 4 + sqft**3
    model = fit("spline", price, pool=pool, beds=beds, sqft=sqft)
    assert model.card["warnings"] == []
    assert model.card["train"]["rmse"] < 1e-9


def test_a_spline_with_no_intercept_passes_through_the_origin():
    table = {"sqft": SQFT, "price": PRICE}
    model = glr_model.fit(table, target="price", feature_map={"kind": "spline", "knots": 1}, intercept=False)
    assert model.predict([{"sqft": 0}]).value == pytest.approx([0], abs=1e-9)


def test_a_date_is_a_trend_in_days():
    model = fit("linear", [300, 303, 305, 309], sold=["2024-01-01", "2024-02-01", "2024-03-01", "2024-04-01"])
    (may,) = model.predict([{"sold": "2024-05-01"}], level=0.5)
    assert (round(may["value"], 3), codes(may["warnings"])) == (311.509, ["out_of_range"])


@pytest.mark.parametrize(
    ("feature_map", "error", "message"),
    [
        ("cubic", InvalidOption, "'linear', 'quadratic'"),
        (polynomial(0), InvalidOption, "degree"),
        (polynomial(True), InvalidOption, "degree"),
        ({"kind": "linear", "degree": 2}, InvalidOption, "degree"),
        ({"kind": "projections"}, InvalidOption, '"count" or "vectors"'),
        ({"kind": "projections", "vectors": [[1, 2]]}, InvalidOption, "needs 3 numbers"),
        ({"kind": "projections", "activation": "exp", "vectors": [[-1, 0, 0]]}, InvalidOption, "overflows"),
        ({"kind": "projections", "count": 10**12}, TooLarge, "max_weights"),
        (polynomial(40, interactions=True), TooLarge, "max_weights"),
        ({"kind": "spline", "knots": {"zip": [1]}}, InvalidOption, "'zip', which is not a numeric"),
        ({"kind": "spline", "knots": {"sqft": [9e9]}}, InvalidOption, "outside the data of 'sqft'"),
        ({"kind": "spline", "knots": {"date": ["soon"]}}, InvalidOption, "'soon' is not a date"),
    ],
)
def test_a_map_that_cannot_be_fitted_says_why(feature_map, error, message):
    with pytest.raises(error, match=message):
        glr_model.fit(made_up_sales(), target="price", feature_map=feature_map)


def test_drawn_projections_do_not_depend_on_the_order_of_the_columns():
    sales, options = made_up_sales(60), {"target": "price", "feature_map": {"kind": "projections", "count": 8}}
    first, second = (glr_model.fit(table, **options) for table in (sales, dict(reversed(sales.items()))))
    assert second.predict(sales).value == pytest.approx(first.predict(sales).value, rel=1e-9)
