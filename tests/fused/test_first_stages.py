"""Column statistics and the correlation-based penalty, against their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, sparse
from sklearn.linear_model import LogisticRegression

from lrbench.models.weighted_lasso import AdaptiveLassoClassifier
from lrbench.solvers import correlation_ridge
from lrbench.solvers.column_statistics import column_statistics
from lrbench.solvers.correlation_ridge import CorrelationRidge
from lrbench.solvers.loss import LogisticLoss
from tests.fused.reference import problem


def loss_of(y, counts=1):
    return LogisticLoss(2.0 * y - 1, counts * np.ones(len(y)))


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("n", [3, 40, 41, 42, 43])
def test_weights_count_as_repeated_rows(n, form):
    X, y = problem(n)
    counts = (np.arange(n) + 1) % 3
    repeated = X.repeat(counts, axis=0)
    mean, inverse_spread, correlation = column_statistics(form(X), loss_of(y, counts))
    assert_allclose(mean, repeated.mean(axis=0))
    assert_allclose(inverse_spread, 1 / repeated.std(axis=0))
    assert_allclose(correlation, np.corrcoef(y.repeat(counts), repeated.T)[0, 1:])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_correlations_survive_offsets_and_constants(dtype):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-9, 9, size=(300, 500)).astype(dtype), rng.integers(2, size=300)
    expected = np.corrcoef(y, X.T)[0, 1:]
    X[:, 0], expected[0] = 0.1, 0.0
    assert_allclose(column_statistics(X + dtype(1e7), loss_of(y)).correlation, expected, atol=1e-13)


def by_scikit_learn(X, y, strength):
    rho = np.corrcoef(X.T).clip(-0.999, 0.999)
    np.fill_diagonal(rho, 0)
    inverse = (1 - np.eye(len(rho))) / (1 - rho**2)
    S = np.diag(inverse.sum(axis=1)) - rho * inverse
    whiten = linalg.inv(linalg.cholesky(S / S.diagonal().mean()))
    model = LogisticRegression(C=1 / strength, solver="newton-cholesky", tol=1e-12)
    return whiten @ model.fit(X @ whiten, y).coef_[0]


@pytest.mark.parametrize("route", ["whitening", "newton", "newton gives up"])
@pytest.mark.parametrize(("n", "d"), [(30, 150), (60, 90), (200, 30)])
def test_every_route_reaches_the_same_weights(monkeypatch, n, d, route):
    X, y = problem(n, d)
    X[:, 5], counts = X[:, 4], (np.arange(n) + 1) % 3
    if route != "whitening":
        monkeypatch.setattr(correlation_ridge, "_MANY_FEATURES", 0)
    if route == "newton gives up":
        monkeypatch.setattr(correlation_ridge, "_MOST_STEPS", 1)
    solver = CorrelationRidge(X + 50, loss_of(y, counts))
    for strength in 10.0, 100.0, 0.1:
        solution = solver.solve(strength, 1e-8, 500)
        if strength == 10:
            assert ("_whitened" in vars(solver)) == (route != "newton")
        expected = by_scikit_learn(X.repeat(counts, axis=0), y.repeat(counts), strength)
        assert solution.converged
        assert_allclose(solution.w, expected, atol=1e-3 * np.abs(expected).max())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_one_huge_feature_among_many_is_fitted():
    X, y = problem(40, 1000)
    X[:, 9] *= 1e9
    assert np.isfinite(AdaptiveLassoClassifier(first_stage="correlation").fit(X, y).coef_).all()


@pytest.mark.parametrize("stage", ["ridge", "correlation"])
@pytest.mark.parametrize(("n", "d"), [(40, 900), (40, 1000), (300, 1000), (10_000, 30)])
def test_small_features_keep_their_scores(stage, n, d):
    X, y = problem(n, d)
    strengths = [{"lambda_initial": strength} for strength in (100.0, 10.0, 1.0)]
    model = AdaptiveLassoClassifier(first_stage=stage)
    # So far under the penalty, the scores' ratios no longer depend on its strength or on the scale.
    expected = model.fit(1e-4 * X, y).decision_function(1e-4 * X)
    assert np.ptp(expected) > 1
    for point in model.path(1e-7 * X, y, 1e-7 * X)(strengths):
        assert point.converged
        assert_allclose(point.decision, expected, atol=0.02)
