from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import expit
from sklearn.preprocessing import scale

from lrbench.errors import InputError
from lrbench.models.bayesian_lasso import BayesianLassoClassifier
from lrbench.models.first_stage import FIRST_STAGES
from lrbench.models.weighted_lasso import AdaptiveLassoClassifier, SCADClassifier
from lrbench.solvers import gibbs, scad
from tests.fused.reference import problem


def minimise(X, y, penalty):
    """The weights that minimise the mean loss plus penalty(w)."""
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = cp.mean(cp.logistic(cp.multiply(1 - 2 * y, X @ w + b)))
    cp.Problem(cp.Minimize(loss + penalty(w))).solve("CLARABEL", tol_gap_abs=1e-10)
    return w.value


def lambda_max(X, y):
    return np.abs(X.T @ (y - y.mean())).max() / len(y)


def lasso(X, y, ratio):
    return minimise(X, y, lambda w: ratio * lambda_max(X, y) * cp.norm1(w))


def scores(stage, X, y, strength):
    if stage == "lasso":
        return np.abs(lasso(X, y, strength))
    if stage == "ridge":
        return np.abs(minimise(X, y, lambda w: strength / 2 * cp.sum_squares(w)))
    if stage == "mahalanobis":
        within = y.mean() * X[y == 1].var(axis=0) + (1 - y.mean()) * X[y == 0].var(axis=0)
        return (X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)) ** 2 / within
    rho, unit = np.corrcoef(X.T), np.eye(X.shape[1])
    terms = np.array(
        [
            (unit[i] + sign * unit[j]) / np.sqrt(1 + sign * rho[i, j])
            for i, j in combinations(range(X.shape[1]), 2)
            for sign in (-1, 1)
        ]
    )
    strength /= (terms**2).sum(axis=0).mean()
    return np.abs(minimise(X, y, lambda w: strength / 2 * cp.sum_squares(terms @ w)))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("gamma", [1.0, 2.0])
@pytest.mark.parametrize("stage", ["lasso", "ridge", "correlation", "mahalanobis"])
def test_adaptive_lassos_agree_with_cvxpy(stage, gamma, form):
    X, y = problem(n=60, d=12)
    score = scores(stage, X, y, 0.1) ** gamma
    score /= score.max()
    model = AdaptiveLassoClassifier(0.05, stage, 0.1, gamma).fit(form(X), y)
    assert np.count_nonzero(model.coef_) > 1
    np.testing.assert_allclose(model.coef_[0], lasso(X * score, y, 0.05) * score, atol=2e-3)


@pytest.mark.parametrize("stage", ["lasso", "ridge", "correlation", "mahalanobis"])
def test_constant_duplicate_and_perfect_features(stage):
    X, y = problem()
    X[:, 0], X[:, 1], X[:, 2] = 0.1, X[:, 3], y
    model = AdaptiveLassoClassifier(first_stage=stage).fit(X, y)
    assert model.converged_
    assert model.coef_[0, 0] == 0
    assert model.score(X, y) == 1
    assert not model.fit(np.ones_like(X), y).coef_.any()


def test_an_empty_first_stage_selects_nothing():
    assert not AdaptiveLassoClassifier(lambda_initial=2.0).fit(*problem()).coef_.any()


def test_cbplr_refuses_more_genes_than_its_dense_penalty_allows():
    with pytest.raises(InputError, match="filter the features"):
        AdaptiveLassoClassifier(first_stage="correlation").fit(*problem(n=6, d=15_001))


def test_scad_converges_to_a_stationary_point_of_its_objective():
    X, y = problem(n=300)
    X = scale(X)
    model = SCADClassifier(0.12, n_reweightings=300).fit(X, y)
    w, strength = model.coef_[0], 0.12 * lambda_max(X, y)
    gradient = X.T @ (expit(model.decision_function(X)) - y) / len(y)
    slope = np.clip((3.7 * strength - np.abs(w)) / 2.7, 0, strength)
    assert (slope == 0).any()
    np.testing.assert_allclose(-gradient[w != 0], (slope * np.sign(w))[w != 0], atol=1e-5)
    assert np.abs(gradient[w == 0]).max() <= strength + 1e-5


def test_scad_stops_before_it_saturates():
    X, y = problem(n=30, d=90)
    weak, weaker = (SCADClassifier(ratio).fit(X, y) for ratio in (0.06, 1e-4))
    assert weak.converged_
    assert weak.coef_.any()
    np.testing.assert_array_equal(weak.coef_, weaker.coef_)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, np.float32])
@pytest.mark.parametrize("seed", range(6))
def test_scad_on_a_pool_of_features_is_scad_on_all_of_them(monkeypatch, seed, form):
    rng = np.random.default_rng(seed)
    X = form(rng.normal(size=(80, 1500)) + 3)
    y, weight = X[:, :4].sum(axis=1) + rng.logistic(size=80) > 12, rng.integers(4, size=80)
    models = [SCADClassifier(ratio) for ratio in (1.0, 0.7, 0.5, 0.3, 0.01)]
    expected = [model.fit(X, y, weight).decision_function(X) for model in models]
    in_search = [{"lambda_ratio": ratio} for ratio in scad.SCAD_RATIOS]
    expected_search = [point.decision for point in SCADClassifier().path(X, y, X)(in_search)]

    monkeypatch.setattr(scad, "CACHED_VALUES", 0)
    for model, decision in zip(models, expected, strict=True):
        np.testing.assert_allclose(
            model.fit(X, y, weight).decision_function(X), decision, atol=0.01
        )
    assert not models[0].coef_.any()
    assert models[-1].coef_.any()
    search = [point.decision for point in SCADClassifier().path(X, y, X)(in_search)]
    np.testing.assert_allclose(search, expected_search, atol=0.01)


def test_scad_finds_a_feature_that_matters_only_beside_another(monkeypatch):
    monkeypatch.setattr(scad, "CACHED_VALUES", 0)
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 200)), np.arange(400) % 2
    X[:, 0] = 2 * y + X[:, 1] + 0.5 * X[:, 0]
    X[:, 1] *= 4
    assert np.flatnonzero(SCADClassifier(0.5).fit(X, y).coef_).tolist() == [0, 1]


@pytest.mark.parametrize("bound", [-2.0, 0.0, 1.5, 30.0])
def test_truncated_normal_variates(bound):
    rng = np.random.default_rng(0)
    draws = [gibbs.normal_above(bound, rng) for _ in range(3000)]
    assert stats.kstest(draws, stats.truncnorm(bound, np.inf).cdf).pvalue > 1e-3


@pytest.mark.parametrize(("mean", "shape"), [(0.2, 2.0), (5.0, 0.3), (1e12, 2.0)])
def test_inverse_gaussian_variates(mean, shape):
    rng = np.random.default_rng(0)
    draws = [1 / gibbs.reciprocal_wald(1 / mean, shape, rng) for _ in range(3000)]
    assert stats.kstest(draws, stats.invgauss(mean / shape, scale=shape).cdf).pvalue > 1e-3


@pytest.mark.parametrize("shape", [(5, 12), (7, 7), (12, 5), (600, 9), (9, 600)])
def test_conditioning_in_either_dimension(shape):
    rng = np.random.default_rng(0)
    n, size = shape
    X = np.column_stack([rng.normal(size=(n, size - 1)), np.ones(n)])
    (precision, target, eta), (prior_sd, draw) = rng.random((3, n)), rng.random((2, size))
    A = precision[:, None] * X * prior_sd
    expected = np.linalg.solve(A.T @ A + np.eye(size), A.T @ target + draw)
    gibbs.condition(gibbs.design_matrix(X[:, :-1]), precision, prior_sd, target, draw, eta)
    np.testing.assert_allclose(draw, expected)
    np.testing.assert_allclose(eta, X @ (prior_sd * expected))


def test_the_sampler_finds_the_posterior_mean_that_quadrature_finds():
    X, y = problem(d=1)
    w, b = np.meshgrid(np.linspace(-5, 15, 300), np.linspace(-8, 8, 200))
    margins = (2 * y - 1) * (w[..., None] * X[:, 0] + b[..., None])
    likelihood = np.exp(stats.laplace.logcdf(margins, scale=2).sum(axis=-1))
    rates = np.geomspace(1e-4, 30, 2000)[:, None]
    mass = stats.gamma.pdf(rates**2, 0.1, scale=10) * rates**2
    prior = (mass * rates * np.exp(-rates * np.abs(w[0]))).sum(axis=0)
    posterior = likelihood * prior * stats.norm.pdf(b, scale=10)
    model = BayesianLassoClassifier(n_sweeps=100_000).fit(X, y)
    assert model.coef_[0, 0] == pytest.approx(np.average(w, weights=posterior), abs=0.04)
    assert model.intercept_[0] == pytest.approx(np.average(b, weights=posterior), abs=0.04)


def test_blasso_selects_by_credible_interval():
    X = np.random.default_rng(0).normal(size=(200, 4))
    y = X[:, 0] - X[:, 1] + np.random.default_rng(1).laplace(size=200) > 0
    model = BayesianLassoClassifier(n_sweeps=3000, credibility=0.99).fit(X, y)
    assert model.selected_.tolist() == [True, True, False, False]


def test_unused_room_in_a_sparse_matrix_changes_nothing():
    X, y = problem(n=40, d=300)
    roomy = sparse.csr_array(X)
    roomy.data, roomy.indices = np.tile(roomy.data, 2), np.tile(roomy.indices, 2)
    model = AdaptiveLassoClassifier(lambda_initial=0.5)
    assert len(model._check_training_rows(roomy, y, raw=True)[0].indices) == X.size
    expected = model.fit(sparse.csr_array(X), y).coef_
    np.testing.assert_array_equal(model.fit(roomy, y).coef_, expected)
    assert len(roomy.indices) == 2 * X.size


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    "model",
    [*(AdaptiveLassoClassifier(first_stage=stage) for stage in FIRST_STAGES), SCADClassifier()],
    ids=repr,
)
def test_nan_is_refused_in_a_row_without_weight(model, form):
    X, y = problem(n=40, d=300)
    X[:, -1], X[0, -1] = 0.0, np.nan
    with pytest.raises(InputError, match="NaN"):
        model.fit(form(X), y, np.arange(40) > 0)


def test_an_empty_first_stage_is_empty_on_a_path_too():
    for seed in range(5):
        X, y = np.random.default_rng(seed).normal(size=(60, 30)), np.arange(60) % 2
        path = AdaptiveLassoClassifier().path(X, y, X)
        for initial in 0.05, 1.0:
            (point,) = path([{"lambda_initial": initial}])
        fitted = AdaptiveLassoClassifier(lambda_initial=1.0).fit(X, y)
        np.testing.assert_allclose(point.decision, fitted.decision_function(X), atol=1e-6)
