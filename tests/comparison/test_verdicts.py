"""What `compare` concludes, and what it refuses."""

import json

import numpy as np
import pytest

import glr_model
from benchmarks.bias_variance import WORLDS, polynomials
from glr_model.comparison.plot import draw, save_plot
from glr_model.errors import InvalidOption, InvalidTable
from tests.support import made_up_sales


def cubic(rows=60, **options):
    return glr_model.compare(WORLDS["cubic"].table(rows, seed=0), target="y", truth="eta", **options)


def test_each_candidate_is_judged_in_the_order_given():
    comparison = cubic(candidates=polynomials([25, 1, 3]))
    assert [each["verdict"] for each in comparison["candidates"]] == ["too_complex", "too_simple", "best"]
    assert comparison["best"] == 2
    for words in ("Use polynomial degree 3", "degree 1 is too simple", "degree 25 is too complex"):
        assert words in comparison["reason"]
    assert min(each[part] for each in comparison["candidates"] for part in ("variance", "bias2", "noise")) >= 0


def test_in_a_tie_the_simpler_wins_even_if_both_are_exact():
    x = np.arange(40.0)
    comparison = glr_model.compare({"x": x / 3, "y": 1e6 + 7 * x}, target="y", candidates=polynomials([4, 2, 1, 3]))
    assert comparison["best"] == 2
    assert "too close to call" in comparison["reason"]


def test_one_wild_miss_is_no_tie():
    random = np.random.default_rng(0)
    x = np.append(random.uniform(0, 1, 200), 1e5)
    table = {"x": x, "y": np.minimum(x, 1) ** 2 + random.normal(0, 0.05, 201)}
    bounded = {"kind": "projections", "activation": "cos", "vectors": [[1], [2], [3]]}
    assert glr_model.compare(table, target="y", candidates=["quadratic", bounded])["best"] == 1


def test_a_wild_map_that_is_better_elsewhere_is_not_called_close():
    random = np.random.default_rng(0)
    x = np.append(random.uniform(0, 1, 200), 4)
    table = {"x": x, "y": x + np.append(0.5 * (x[:-1] - 0.5) ** 2, 0) + random.normal(0, 0.02, 201)}
    linear, quadratic = glr_model.compare(table, target="y", candidates=["linear", "quadratic"])["candidates"]
    assert quadratic["held_out_mse"] > 10 * linear["held_out_mse"]
    assert (linear["verdict"], quadratic["verdict"]) == ("best", "too_complex")


def test_features_that_say_nothing_are_named_as_the_trouble():
    table = made_up_sales() | {"price": made_up_sales(seed=1)["price"]}
    assert (
        "say little about 'price'" in glr_model.compare(table, target="price", candidates=polynomials([1, 2]))["reason"]
    )


def test_more_sales_help_only_where_there_is_variance_to_cut():
    assert "would help" in cubic(30, candidates=polynomials([3]))["more_sales"]
    assert "barely help" in cubic(1000, candidates=polynomials([3]))["more_sales"]


def test_folds_of_one_row_are_pooled_so_order_does_not_matter():
    table = {"x": [1, 2, 3, 4.5, 6], "y": [1.1, 3.9, 9.1, 20.2, 36.1]}
    for candidates in (["linear", "quadratic"], ["quadratic", "linear"]):
        comparison = glr_model.compare(table, target="y", candidates=candidates)
        assert candidates[comparison["best"]] == "quadratic"
        json.dumps(comparison, allow_nan=False)


def test_a_candidate_that_cannot_be_fitted_does_not_sink_the_rest():
    wrong = {"kind": "projections", "vectors": [[1, 2]]}
    comparison = cubic(candidates=[wrong, *polynomials([30, 3, 3])], limits=glr_model.Limits(max_weights=20))
    first, second, third, fourth = comparison["candidates"]
    assert (first["error"]["code"], second["error"]["code"]) == ("invalid_option", "too_large")
    assert (first["held_out_mse"], second["variance"], comparison["best"]) == (None, None, 2)
    assert third["held_out_mse"] == fourth["held_out_mse"] > 0


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"rows": 4}, InvalidTable, "at least 5 different sales"),
        ({"split": "time"}, InvalidOption, "needs the date"),
        ({"group": "parcel"}, InvalidOption, "'parcel'"),
        ({"candidates": []}, InvalidOption, "candidates"),
        ({"target_transform": "log"}, InvalidOption, "No candidate can be fitted. A log target must be positive"),
    ],
)
def test_bad_input_says_what_is_needed(options, error, words):
    with pytest.raises(error, match=words):
        cubic(**options)


def test_a_time_split_needs_a_past():
    with pytest.raises(InvalidTable, match="time split needs"):
        glr_model.compare(
            made_up_sales(30) | {"date": ["2024-01-01"] + ["2024-06-01"] * 29}, target="price", split="time"
        )


def test_the_plot_shows_the_errors_and_takes_any_column_name(tmp_path):
    comparison = cubic(candidates=polynomials([25, 1, 3])) | {"target": r"$\frac{ in $"}
    held_out = draw(comparison).axes[0].lines[0]
    assert held_out.get_ydata().tolist() == [comparison["candidates"][index]["held_out_mse"] for index in (1, 2, 0)]
    save_plot(comparison, tmp_path / "errors.svg")
    assert r"frac{ in $" in (tmp_path / "errors.svg").read_text()
    with pytest.raises(InvalidOption, match=r"\.png"):
        save_plot(comparison, tmp_path / "errors.csv")


def test_a_degree_past_the_turn_of_the_curve_is_too_complex_even_if_another_kind_beats_them_all():
    random = np.random.default_rng(0)
    a, b = random.uniform(-1, 1, (2, 200))
    table = {"a": a, "b": b, "y": a + a**2 + 3 * np.cos(4 * a + 4 * b) + random.normal(0, 0.1, 200)}
    wave = {"kind": "projections", "activation": "cos", "vectors": [[4, 4]]}
    two, ten, best = glr_model.compare(table, target="y", candidates=[*polynomials([2, 10]), wave])["candidates"]
    assert ten["held_out_mse"] > two["held_out_mse"] > ten["train_mse"] > 2 * best["held_out_mse"]
    assert (two["verdict"], ten["verdict"], best["verdict"]) == ("too_simple", "too_complex", "best")


@pytest.mark.parametrize("rival", [[], [{"kind": "projections", "count": 3}], ["spline"]])
def test_verdicts_run_in_order_of_degree(rival):
    ranks, seen = {"too_simple": 0, "too_close": 1, "best": 1, "too_complex": 2}, set()
    for seed in range(12):
        table = WORLDS["sine"].table(40, seed)
        comparison = glr_model.compare(table, target="y", truth="eta", candidates=polynomials(range(1, 11)) + rival)
        verdicts = [ranks[each["verdict"]] for each in comparison["candidates"][:10]]
        assert verdicts == sorted(verdicts)
        seen |= set(verdicts)
    assert seen == {0, 1, 2}


def test_the_same_function_under_two_names_gets_one_verdict():
    linear, first_degree, _ = cubic(candidates=["linear", *polynomials([1]), "spline"])["candidates"]
    assert linear["verdict"] == first_degree["verdict"] == "too_simple"
