"""The pieces of `auto`, each against an independent oracle."""

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import Matern

from glr_model.data.sales import Inputs
from glr_model.solve.descent import sensitivity
from glr_model.solve.factors import Factor
from glr_model.solve.penalised import Prior, gram, tune
from glr_model.terms import Categories, Curves
from glr_model.terms.base import Shape
from glr_model.terms.bumps import Bumps


def numbers(*rows):
    return Inputs(np.array(rows, dtype=float), np.zeros((0, len(rows[0])), dtype=int))


def tuned(columns, target, rounds=30, ridge=None):
    prior = Prior(()).plus([Shape("all", 0, np.eye(len(columns)), 1.0)], len(columns))
    products = gram(lambda rows: [columns[:, rows]], target, np.ones(len(target)))
    return tune(prior, products, len(target), rounds, ridge)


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
    whitened = bumps.process_basis(centres).T @ bumps.columns(centres)
    np.testing.assert_allclose(whitened.T @ whitened, kernel(centres.T), atol=2e-3)


def test_the_tuned_penalty_is_the_one_of_greatest_marginal_likelihood():
    random = np.random.default_rng(0)
    codes = np.arange(240) % 60
    target = random.normal(0, 1.4, 60)[codes] + random.normal(size=240)
    term, inputs = Categories(slots=(0,), shares=(np.full(60, 1 / 60),)), Inputs(np.zeros((0, 240)), codes[None])
    columns = term.columns(inputs)

    def surprise(logs):
        noise, strength = np.exp(logs)
        return -multivariate_normal.logpdf(target, cov=noise * (np.eye(240) + strength * columns.T @ columns))

    posterior = tuned(columns, target)
    assert posterior.strengths[0] == pytest.approx(np.exp(minimize(surprise, [0, 0]).x[1]), rel=0.04)
    ridge = np.linalg.solve(columns @ columns.T + np.eye(60) / posterior.strengths[0], columns @ target)
    assert posterior.weights[1:] == pytest.approx(ridge)


def test_weights_that_must_rise_are_those_of_the_constrained_optimum():
    random = np.random.default_rng(0)
    columns, rises = random.normal(size=(6, 50)), np.diff(np.eye(6), axis=0)
    target = np.array([0, 2, 1, 3, 2, 5]) @ columns + random.normal(size=50)
    best = minimize(
        lambda w: np.sum((target - w @ columns) ** 2) + 3 * w @ w, np.zeros(6), constraints=LinearConstraint(rises, 0)
    )
    kept = tuned(columns, target, ridge=3).keeping(np.pad(rises, ((0, 0), (1, 0))))
    assert kept[1:] == pytest.approx(best.x, abs=1e-3)


def test_a_factor_is_the_ridge_regression_on_its_own_columns():
    random = np.random.default_rng(0)
    groups, periods, shapes = random.integers(-1, 5, 300), random.integers(8, size=300), random.normal(size=(8, 3))
    columns = ((groups[:, None] == np.arange(5))[..., None] * shapes[periods, None]).reshape(300, -1)
    target, weight = columns @ random.normal(size=15) + random.normal(size=300), random.uniform(1, 2, 300)
    fit = Factor(groups, 5, periods, shapes).fit(target, weight, most_penalty=1e-5)
    covariance = np.linalg.inv(columns.T * weight @ columns + 1e-5 * np.eye(15))
    assert fit.effects() == pytest.approx(columns @ covariance @ (columns.T * weight @ target))
    assert fit.leverages() == pytest.approx(np.diag(columns @ covariance @ columns.T))


def test_groups_of_one_sale_each_are_not_believed_in():
    residuals = np.random.default_rng(0).normal(size=200)
    assert not Factor(np.arange(200), 200).fit(residuals, np.ones(200)).effects().any()


def test_sensitivity_is_the_derivative_of_the_likelihood():
    random = np.random.default_rng(0)
    signal, change = np.cov(random.normal(size=(6, 9))), np.cov(random.normal(size=(6, 9)))
    residuals = random.normal(size=6)
    up, down = (multivariate_normal.logpdf(residuals, cov=signal + np.eye(6) + h * change) for h in (1e-6, -1e-6))
    assert np.vdot(sensitivity(signal, np.ones(6), residuals), change) == pytest.approx((down - up) / 1e-6, rel=1e-5)
