"""The scikit-learn regressor, and a model's summary."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import glr_model
from glr_model.sklearn import GLRRegressor
from tests.support import made_up_sales


@parametrize_with_checks([GLRRegressor(), GLRRegressor("linear")])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_cross_validation_on_a_frame_with_text_zips_and_dates():
    frame = pd.DataFrame(made_up_sales())
    assert cross_val_score(GLRRegressor(), frame.drop(columns="price"), frame.price, cv=3).min() > 0.93


def test_a_grid_search_finds_the_degree():
    x = np.random.default_rng(0).uniform(-2, 2, (200, 1))
    maps = [{"kind": "polynomial", "degree": degree} for degree in (1, 2, 3)]
    assert GridSearchCV(GLRRegressor(), {"feature_map": maps}).fit(x, x[:, 0] ** 3).best_index_ == 2


def test_the_linear_map_is_linear_regression():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(50, 3)), random.normal(size=50)
    assert GLRRegressor("linear").fit(x, y).predict(x) == pytest.approx(LinearRegression().fit(x, y).predict(x))


def test_a_model_summarises_itself_with_users_names_kept_as_text():
    sales = made_up_sales()
    sales["<b>area\x1b[2J"] = sales.pop("sqft")
    model = glr_model.fit(sales, target="price", feature_map={"kind": "polynomial", "degree": 2})
    text, page = repr(model), model._repr_html_()
    assert text.startswith("Model of price, fitted on 400 rows\n  map       polynomial, degree 2, 11 weights\n")
    assert f"median error {model.card['held_out']['mdape']:.1%}" in text
    assert "<b>area" in text and "\x1b" not in text
    assert "&lt;b&gt;area" in page and "<b>" not in page


def test_one_number_as_the_sample_weight_weighs_every_row():
    x, y = np.random.default_rng(0).normal(size=(2, 20, 1))
    one, each = (GLRRegressor("linear", ridge=5.0).fit(x, y[:, 0], weight) for weight in (3, [3] * 20))
    assert one.predict(x) == pytest.approx(each.predict(x))
