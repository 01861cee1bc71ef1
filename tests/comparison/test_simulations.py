"""Where η is known. benchmarks/bias_variance.py has the longer runs."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import glr_model
from benchmarks import bias_variance
from benchmarks.bias_variance import WORLDS, polynomials


@pytest.mark.parametrize("name", WORLDS)
def test_each_part_of_the_error_is_within_a_quarter_of_brute_force(name):
    world, degrees = WORLDS[name], (1, 3, 10)
    for degree, found in zip(degrees, bias_variance.by_compare(world, polynomials(degrees), 500, 20), strict=True):
        true = bias_variance.brute_force(world, bias_variance.least_squares(degree), 500, fits=100)
        for part, ratio in bias_variance.ratios(found, true).items():
            assert ratio == pytest.approx(1, abs=0.25), (degree, part)


def test_a_noisy_cubic_gets_degree_three():
    assert bias_variance.degrees_chosen(seeds=40)[3] >= 36


def test_bias_does_not_include_the_noise():
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, 2000)
    table = {"x": x, "y": 2 * x + random.normal(size=2000)}
    (blind,) = glr_model.compare(table, target="y", candidates=["linear"])["candidates"]
    (told,) = glr_model.compare(table | {"eta": 2 * x}, target="y", truth="eta", candidates=["linear"])["candidates"]
    assert (blind["bias2"], blind["noise"]) == (None, None)
    assert blind["bias2_plus_noise"] == pytest.approx(1, abs=0.1)
    assert (told["n_weights"], told["held_out_mse"]) == (2, blind["held_out_mse"])
    assert 0 <= told["bias2"] < 0.01
    assert told["bias2"] + told["noise"] == told["bias2_plus_noise"]


def test_the_learning_curve_follows_the_theory_of_least_squares():
    """With q normal features, unit noise and m sales: held-out (1 + 1/m)(m − 2)/(m − q − 2), training 1 − (q + 1)/m."""
    curves = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        x = random.normal(size=(10, 400))
        table = {f"feature{index}": values for index, values in enumerate(x)} | {"y": x[0] + random.normal(size=400)}
        curves.append(glr_model.compare(table, target="y", candidates=["linear"])["learning_curve"])
    for size, points in zip((40, 80, 160, 240, 320), zip(*curves, strict=True), strict=True):
        assert points[0]["n_rows"] == size
        held_out, train = np.mean([[point["held_out_mse"], point["train_mse"]] for point in points], axis=0)
        assert held_out == pytest.approx((1 + 1 / size) * (size - 2) / (size - 12), rel=0.08)
        assert train == pytest.approx(1 - 11 / size, rel=0.08)


def test_the_lecture_shows_what_it_says(tmp_path):
    lecture = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "lecture.py"))
    errors = lecture["main"](tmp_path / "lecture.png")
    assert errors["A"]["training"] < 1e-6 < errors["B"]["training"]
    assert errors["A"]["new"] > 2 * errors["B"]["new"]
    assert (tmp_path / "lecture.png").read_bytes().startswith(b"\x89PNG")
