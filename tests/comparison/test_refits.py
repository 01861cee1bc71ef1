"""Shared work must give what separate refits give."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

import glr_model
from glr_model.comparison import learners
from glr_model.data.register.prepare import prepare
from glr_model.fitting.folds import make_plan
from glr_model.options import TableOptions
from tests.support import made_up_sales

DEGREES = [{"kind": "polynomial", "degree": degree} for degree in (1, 2, 3)]


def awkward_sales():
    """With dependent columns, a yes/no number, two categories, levels with one sale, and weights."""
    random, table = np.random.default_rng(0), made_up_sales(150)
    table["zip"][3], porch = "10001", random.integers(0, 2, 150)
    style = random.choice(["ranch", "cape", "villa"], 150).astype(object)
    style[7], style[11] = "yurt", None
    extra = {"porch": porch, "rooms": porch + table["beds"], "style": style, "count": random.integers(1, 4, 150)}
    return {name: np.array(values) for name, values in (table | extra).items()}


def plan_of(table, split="random", **options):
    return make_plan(prepare(table, TableOptions(target="price", **options)), split, seed=0)


def part(table, rows):
    return {name: values[rows] for name, values in table.items()}


def test_held_out_error_agrees_with_scikit_learn_on_the_same_folds():
    table = {name: np.array(made_up_sales()[name]) for name in ("sqft", "beds", "price")}
    plan, x, y = plan_of(table), np.column_stack([table["sqft"] / 2000, table["beds"]]), table["price"]
    folds = [(plan.rows(fold.train), plan.rows(fold.test)) for fold in plan.folds]
    comparison = glr_model.compare(table, target="price", candidates=DEGREES)
    for degree, found in enumerate(comparison["candidates"], start=1):
        powers = np.hstack([x**power for power in range(1, degree + 1)])
        squares = np.square(cross_val_predict(LinearRegression(), powers, y, cv=folds) - y)
        assert found["held_out_mse"] == pytest.approx(squares.mean())
        assert found["held_out_se"] == pytest.approx(squares.std() / np.sqrt(len(y)))
        assert found["variance"] + found["bias2_plus_noise"] == found["held_out_mse"]
    constant = np.concatenate([y[test] - y[train].mean() for train, test in folds])
    assert comparison["baseline_mse"] == pytest.approx(np.square(constant).mean())


@pytest.mark.parametrize(
    ("candidates", "options", "split"),
    [
        (DEGREES, {}, "random"),
        (DEGREES, {"target_transform": "log"}, "random"),
        (DEGREES, {"intercept": False, "ignore": ["date"]}, "random"),
        (DEGREES, {"target_transform": "log"}, "time"),
        (["linear"], {"ridge": 30.0}, "random"),
        ([each | {"interactions": True} for each in DEGREES[:2]], {}, "random"),
        (["linear"], {"ridge": "auto", "target_transform": "auto"}, "random"),
    ],
)
def test_every_figure_equals_that_of_separate_fits(candidates, options, split):
    table, types = awkward_sales(), {"porch": "number", "style": "category"}
    options = options | {"target": "price", "weight": "count", "types": types}
    plan = plan_of(table, split, weight="count", types=types, ignore=options.get("ignore", []))
    comparison = glr_model.compare(table, candidates=candidates, split=split, **options)

    def squares(model, rows):
        return np.square(model.predict(part(table, rows), estimate="mean").value - table["price"][rows])

    for feature_map, found in zip(candidates, comparison["candidates"], strict=True):
        errors = np.zeros(150)
        for fold in plan.folds:
            model = glr_model.fit(part(table, plan.rows(fold.train)), feature_map=feature_map, **options)
            errors[plan.rows(fold.test)] = squares(model, plan.rows(fold.test))
        model, weights = glr_model.fit(table, feature_map=feature_map, **options), table["count"]
        assert found["held_out_mse"] == pytest.approx(np.average(errors[plan.tested], weights=weights[plan.tested]))
        assert found["train_mse"] == pytest.approx(np.average(squares(model, slice(None)), weights=weights))
        assert found["n_weights"] == model.card["n_weights"]


@pytest.mark.parametrize("split", ["random", "time"])
def test_every_row_twice_is_as_if_each_were_there_once(split):
    table = made_up_sales(100)
    twice = {name: values * 2 for name, values in table.items()}
    first, second = (
        glr_model.compare(each, target="price", candidates=DEGREES, split=split) for each in (table, twice)
    )
    for one, other in zip(first["candidates"], second["candidates"], strict=True):
        for figure in ("held_out_mse", "held_out_se", "variance"):
            assert other[figure] == pytest.approx(one[figure])


@pytest.mark.parametrize("split", ["random", "time"])
def test_no_property_is_on_both_sides_of_a_fold(split):
    table = made_up_sales(300) | {"parcel": np.arange(300) % 200}
    plan = plan_of(table, split, group="parcel")
    for fold in plan.folds:
        assert not set(table["parcel"][plan.rows(fold.train)]) & set(table["parcel"][plan.rows(fold.test)])


def test_a_time_split_tests_on_the_newest_fifth():
    table = made_up_sales(300)
    plan, dates = plan_of(table, "time"), np.array(table["date"])
    (fold,) = plan.folds
    assert max(dates[plan.rows(fold.train)]) < min(dates[plan.rows(fold.test)])
    assert 60 <= len(plan.tested) <= 63
    assert len(plan.rows(fold.train)) + len(plan.tested) == 300


def test_the_result_is_the_same_on_any_number_of_workers(monkeypatch):
    table, options = made_up_sales(2500), {"target": "price", "candidates": [*DEGREES, "spline"]}
    with monkeypatch.context() as patch:
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        alone = glr_model.compare(table, **options)
    assert glr_model.compare(table, **options) == alone


@pytest.mark.parametrize("split", ["random", "time"])
def test_auto_gets_five_refits_that_never_see_their_test_rows(split, monkeypatch):
    seen, fit_map, table = [], learners.fit_map, made_up_sales(200)

    def spy(training, *others, **named):
        seen.append(training.sales.row)
        return fit_map(training, *others, **named)

    monkeypatch.setattr(learners, "fit_map", spy)
    comparison, plan = (
        glr_model.compare(table, target="price", candidates=["linear", "auto"], split=split),
        plan_of(table, split),
    )
    assert len(seen) == 5
    for index, rows in enumerate(seen):
        assert not set(rows) & set(plan.rows(plan.folds[index % len(plan.folds)].test))
    found = comparison["candidates"][1]
    assert comparison["best"] == 1
    # The noise is 8% of the tested prices, whatever scale `auto` fits on.
    assert 0.6 < found["held_out_mse"] / np.mean(np.square(0.08 * plan.sales.target[plan.tested])) < 2
    assert 0 < found["variance"] < found["held_out_mse"] / 2
    assert [point["projected"] for point in comparison["learning_curve"]] == [True, True, False]


def test_degrees_solved_together_take_the_least_norm_as_each_would_alone():
    """Rare values leave a fold's high powers undetermined, and its test rows then depend on the choice."""
    table = made_up_sales(80) | {"floors": [1, 2] * 38 + [3, 4, 5, 7]}
    candidates = [{"kind": "polynomial", "degree": degree} for degree in range(1, 8)]
    together = glr_model.compare(table, target="price", candidates=candidates)["candidates"]
    for feature_map, found in zip(candidates, together, strict=True):
        (alone,) = glr_model.compare(table, target="price", candidates=[feature_map])["candidates"]
        assert found["held_out_mse"] == pytest.approx(alone["held_out_mse"], rel=1e-6)
