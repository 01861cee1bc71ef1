"""The pieces of `auto`, each against an independent oracle."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import Matern

from glr_model.data.sales import Inputs
from glr_model.fitting.auto.centres import process_shape
from glr_model.fitting.auto.descent import sensitivity
from glr_model.fitting.auto.design import Design, Shape
from glr_model.fitting.auto.evidence import solve, tune
from glr_model.terms import Categories, Curves
from glr_model.terms.bumps import Bumps


def numbers(*rows):
    return Inputs(np.array(rows, dtype=float), np.zeros((0, len(rows[0])), dtype=int))


def test_curves_interpolate_and_then_level_off_along_their_chords():
    knots, heights = np.array([0.0, 1, 3, 4]), np.array([0.0, 5, 6, 8])
    curves = Curves(
        slots=(0,), knots=(knots,), medians=np.array([2.0]), chords=np.array([[2, 1]]), dampings=np.array([0.25])
    )
    inside = np.linspace(0, 4, 17)
    assert curves.effect(heights)(numbers(inside)) == pytest.approx(np.interp(inside, knots, heights))
    # The chords' slopes are 2 and 1. At 4 beyond the end, half of the most that they can add is reached.
    assert curves.effect(heights)(numbers([-4, 8, 1e12, np.nan])) == pytest.approx([-4, 10, 12, 5.5])


@pytest.mark.parametrize(("smooth", "kernel"), [(False, Matern(1, nu=0.5)), (True, Matern(3**0.5, nu=1.5))])
def test_bumps_with_their_prior_are_a_matern_process(smooth, kernel):
    centres = np.random.default_rng(0).normal(size=(3, 100))
    bumps = Bumps(centres, smooth)
    whitened = process_shape("bumps", bumps, centres, 1.0).basis.T @ bumps.columns(centres)
    np.testing.assert_allclose(whitened.T @ whitened, kernel(centres.T), atol=2e-3)


def test_the_tuned_penalty_is_the_one_of_greatest_marginal_likelihood():
    random = np.random.default_rng(0)
    codes = np.arange(240) % 60
    target = random.normal(0, 1.4, 60)[codes] + random.normal(size=240)
    term, inputs = Categories(slots=(0,), shares=(np.full(60, 1 / 60),)), Inputs(np.zeros((0, 240)), codes[None])
    design = Design(0.0).plus(term, [Shape("levels", 0, np.eye(60), 1.0)])
    gram, columns = design.gram(inputs, target, np.ones(240), 240), term.columns(inputs)

    def surprise(logs):
        noise, strength = np.exp(logs)
        return -multivariate_normal.logpdf(target, cov=noise * (np.eye(240) + strength * columns.T @ columns))

    strengths = tune(design, gram, 30, ridge=None).strengths
    assert strengths[0] == pytest.approx(np.exp(minimize(surprise, [0, 0]).x[1]), rel=0.04)
    ridge = np.linalg.solve(columns @ columns.T + np.eye(60) / strengths[0], columns @ target)
    assert solve(design, gram, strengths).weights[0] == pytest.approx(ridge)


def test_sensitivity_is_the_derivative_of_the_likelihood():
    random = np.random.default_rng(0)
    signal, change = np.cov(random.normal(size=(6, 9))), np.cov(random.normal(size=(6, 9)))
    residuals = random.normal(size=6)
    up, down = (multivariate_normal.logpdf(residuals, cov=signal + np.eye(6) + h * change) for h in (1e-6, -1e-6))
    assert np.vdot(sensitivity(signal, np.ones(6), residuals), change) == pytest.approx((down - up) / 1e-6, rel=1e-5)
