import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from lrbench import SmoothLogisticRegression as Smooth
from lrbench.solvers import smooth_routes
from lrbench.solvers.smooth_problem import RestrictedProblem
from lrbench.structure.smoothing import penalty_matrix
from tests.smooth.reference import dense, element_wise, objective, optimum, problem

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
KINDS = ["tall", "wide", "correlated", "separable"]


def reached(model, X, y, weight=1.0):
    Q = penalty_matrix(model.smoothing, model.layout, X.shape[1], model.delta, model.epsilon)
    w, b = model.coef_[0], model.intercept_[0]
    return objective(X, y, w, b, model.lambda1, model.lambda2 * Q, weight)


@pytest.fixture(params=["one kernel", "general"])
def either_solver(request, monkeypatch):
    if request.param == "general":
        monkeypatch.setattr(smooth_routes, "is_small", lambda _: False)


@pytest.fixture(params=["one kernel", "gram", "matrix-free"])
def either_step(request, monkeypatch):
    if request.param != "one kernel":
        monkeypatch.setattr(smooth_routes, "is_small", lambda _: False)
        monkeypatch.setattr(RestrictedProblem, "_uses_gram", lambda _: request.param == "gram")
    if request.param == "matrix-free":
        monkeypatch.setattr(RestrictedProblem, "_gram_cost", lambda _: np.inf)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("smoothing", "lambda1", "lambda2"),
    [
        ("identity", 0.05, 0.0),
        ("identity", 0.0, 0.1),
        ("identity", 0.5, 2.0),
        ("graphnet", 0.3, 1000.0),
        ("laplacian", 0.02, 1.0),
        ("laplacian", 0.0, 3.0),
        ("inverse_covariance", 0.3, 0.5),
    ],
)
def test_objective_agrees_with_cvxpy(either_step, kind, smoothing, lambda1, lambda2):
    X, y = problem(kind)
    model = Smooth(lambda1, lambda2, smoothing).fit(X, y)
    best = optimum(X, y, lambda1, lambda2 * penalty_matrix(smoothing, None, X.shape[1]))
    assert model.coef_.any()
    assert model.objective_ == pytest.approx(reached(model, X, y), rel=1e-10)
    assert model.objective_ == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("weighted", [False, True])
def test_objective_agrees_with_glum(either_solver, kind, weighted):
    from glum import GeneralizedLinearRegressor

    X, y = problem(kind)
    weight = np.random.default_rng(1).uniform(0.1, 3, len(y)) if weighted else np.ones(len(y))
    Q = dense(penalty_matrix("laplacian", None, X.shape[1]))
    peer = GeneralizedLinearRegressor(
        family="binomial",
        alpha=2 / weight.sum(),
        l1_ratio=0.5,
        P1=np.full(X.shape[1], 0.4),
        P2=3 * Q,
        gradient_tol=1e-8,
    ).fit(X, y, sample_weight=weight)
    best = objective(X, y, peer.coef_, peer.intercept_, 0.4, 3 * Q, weight)
    assert Smooth(0.4, 3.0).fit(X, y, weight).objective_ == pytest.approx(best, rel=1e-6)


def test_unpenalised_fit_agrees_with_scikit_learn_on_collinear_features(either_solver):
    X, y = problem()
    X[:, 1] = X[:, 0] + 1e-4 * X[:, 1]
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(X, y)
    best = objective(X, y, peer.coef_[0], peer.intercept_[0], 0, np.zeros((20, 20)))
    assert Smooth(0, 0).fit(X, y).objective_ == pytest.approx(best, rel=1e-7)


def test_the_element_wise_update_converges_to_the_same_optimum(either_solver):
    X, y = problem()
    w = element_wise(X, y, 2.0, 5.0, penalty_matrix("laplacian", None, 20), sweeps=150)
    model = Smooth(2.0, 5.0, fit_intercept=False).fit(X, y)
    assert model.intercept_ == 0
    np.testing.assert_allclose(model.coef_[0], w, atol=1e-5)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, sparse.csc_matrix])
def test_weights_factors_and_a_penalised_intercept(either_step, container):
    X, y = problem()
    rng = np.random.default_rng(0)
    X *= rng.random(X.shape) < 0.5
    weight, factors = rng.integers(0, 4, len(y)), rng.uniform(0.5, 2, 20)
    factors[[0, 7]] = 0
    Q = 2.0 * np.diag(factors)
    model = Smooth(6.0, 2.0, "identity", penalty_factor=factors, class_weight={0: 1, 1: 2})
    model.fit(container(X), y, weight)
    best = optimum(X, y, 6 * factors, Q, weight * (1 + y))
    assert model.objective_ == pytest.approx(best, rel=1e-6)
    assert model.coef_[0, [0, 7]].all()

    Q = penalty_matrix("laplacian", None, 20)
    model = Smooth(0.5, 1.0, penalize_intercept=True).fit(container(X), y)
    assert model.objective_ == pytest.approx(optimum(X, y, 0.5, Q, intercept_l1=0.5), rel=1e-6)


@given(
    kind=st.sampled_from(KINDS),
    seed=st.integers(0, 100),
    smoothing=st.sampled_from(["identity", "graphnet", "laplacian", "inverse_covariance"]),
    lg1=st.floats(-6, 2),
    lg2=st.floats(-6, 6),
    delta=st.floats(0.1, 2),
    steps=st.integers(1, 4),
)
def test_the_gap_bounds_the_distance_to_the_optimum(kind, seed, smoothing, lg1, lg2, delta, steps):
    X, y = problem(kind, seed)
    model = Smooth(10**lg1, 10**lg2, smoothing, delta=delta).fit(X, y)
    assert model.converged_
    assert 0 <= model.dual_gap_ <= 1e-6 * model.objective_
    best = model.objective_
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        early = model.set_params(max_iter=steps).fit(X, y)
    assert early.objective_ - best <= early.dual_gap_ + 1e-12 * best


def test_a_fit_cut_short_says_so():
    with pytest.warns(ConvergenceWarning, match="relative gap"):
        assert not Smooth(0.1, 0.1, max_iter=1).fit(*problem()).converged_


@pytest.mark.parametrize("kind", ["separable", "wide"])
def test_separable_classes(either_step, kind):
    X, y = problem(kind)
    with pytest.warns(ConvergenceWarning, match="no optimum exists"):
        model = Smooth(0, 0).fit(X, y)
    assert not model.converged_
    assert model.n_iter_ < 60
    assert np.isfinite(model.coef_).all()
    assert model.score(X, y) == 1


@pytest.mark.parametrize("kind", ["separable", "wide"])
def test_separable_classes_over_twelve_decades(either_solver, kind):
    X, y = problem(kind)
    for strength in np.logspace(-6, 6, 7):
        for lambdas in (strength, 0), (0, strength), (strength, strength):
            assert Smooth(*lambdas, "identity").fit(X, y).n_iter_ < 80


@pytest.mark.parametrize("covariate", [False, True])
@pytest.mark.parametrize("penalize_intercept", [False, True])
def test_lambda_max_is_where_the_first_weight_enters(either_solver, covariate, penalize_intercept):
    X, y = problem()
    y[:70] = 0
    factors = np.append(0.0, np.linspace(0.5, 2, 19)) if covariate else None
    model = Smooth(penalty_factor=factors, penalize_intercept=penalize_intercept)
    largest = model.lambda_max(X, y)

    def penalised(lambda1):
        model.set_params(lambda1=lambda1).fit(X, y)
        return np.append(model.coef_[0, int(covariate) :], model.intercept_ * penalize_intercept)

    assert not penalised(largest).any()
    assert penalised(largest * 0.9999).any()


@pytest.mark.parametrize("scale", [1e-13, 1e9])
def test_the_size_of_features_changes_nothing(either_step, scale):
    X, y = problem()
    plain = Smooth(1.0, 2.0).fit(X, y)
    scaled = Smooth(scale, 2 * scale**2).fit(X * scale, y)
    np.testing.assert_allclose(scaled.coef_ * scale, plain.coef_, atol=1e-4)


def test_features_of_very_different_sizes_and_offsets(either_solver):
    X, y = problem()
    best = Smooth(0, 0).fit(X, y).objective_
    model = Smooth(0, 0).fit(X * np.logspace(-13, 9, 20), y)
    assert model.objective_ == pytest.approx(best, rel=1e-6)
    assert Smooth().fit(X + 1e6, y).objective_ == pytest.approx(Smooth().fit(X, y).objective_)
    assert Smooth(1.0, 1.0).fit(X * 1e9, y).objective_ == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("lambdas", [(0, 0), (1, 0), (0, 1)])
def test_constant_zero_and_duplicated_columns(either_step, container, lambdas):
    X, y = problem()
    plain = Smooth(*lambdas, "identity").fit(X, y)
    padded = np.column_stack([X, np.full(len(X), 0.1), np.zeros(len(X))])
    model = Smooth(*lambdas, "identity").fit(container(padded), y)
    assert not model.coef_[0, -2:].any()
    assert model.objective_ == pytest.approx(plain.objective_, rel=1e-6)
    doubled = Smooth(lambdas[0], 2 * lambdas[1], "identity").fit(container(np.hstack([X, X])), y)
    assert doubled.objective_ == pytest.approx(plain.objective_, rel=1e-6)


def test_one_feature_and_two_samples(either_solver):
    X, y = np.array([[-1.0], [1.0]]), np.array([0, 1])
    # The optimum has 2·sigmoid(−w) = lambda1.
    assert Smooth(0.5, 1.0, tol=1e-12).fit(X, y).coef_[0, 0] == pytest.approx(np.log(3), rel=1e-5)


def test_single_precision_input_is_solved_in_double(either_solver):
    X, y = problem("correlated")
    X = X.astype(np.float32)
    assert Smooth().fit(X, y).objective_ == pytest.approx(
        Smooth().fit(X.astype(float), y).objective_, rel=1e-9
    )


@pytest.mark.parametrize(
    ("n", "d", "density"),
    [(3000, 60, 1), (40, 3000, 1), (400, 3000, 0.01), (2500, 60, 0.3)],
    ids=str,
)
@pytest.mark.parametrize("smoothing", ["identity", "graphnet"])
def test_large_problems_meet_the_optimality_conditions(n, d, density, smoothing):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d)) * (rng.random((n, d)) < density)
    y = (X[:, : d // 10].sum(axis=1) + rng.logistic(size=n) > 0).astype(int)
    X = X if density == 1 else sparse.csr_array(X)
    lambda1 = Smooth().lambda_max(X, y) / 100
    model = Smooth(lambda1, 5.0, smoothing, tol=1e-9).fit(X, y)
    w, residual = model.coef_[0], model.predict_proba(X)[:, 1] - y
    g = X.T @ residual + 5 * penalty_matrix(smoothing, None, d) @ w
    assert abs(residual.sum()) < 1e-3
    assert np.abs(g).max() <= lambda1 * 1.01
    np.testing.assert_allclose(g[w != 0], -lambda1 * np.sign(w[w != 0]), rtol=1e-2)


def test_large_supports_take_few_newton_steps():
    rng = np.random.default_rng(0)
    X = sparse.random_array((3000, 40_000), density=2e-3, format="csr", rng=rng)
    assert Smooth(0, 1.0, "identity").fit(X, rng.integers(0, 2, 3000)).n_iter_ < 10
    X = rng.normal(size=(30, 5000)).cumsum(axis=1) / 50
    assert Smooth(0, 1.0, "graphnet").fit(X, np.arange(30) % 2).n_iter_ < 30
