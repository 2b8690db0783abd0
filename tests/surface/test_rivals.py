"""Each rival against scikit-learn, cvxpy or its formulas written out directly."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale, normalize
from sklearn.svm import SVC

from lrbench.errors import InputError
from lrbench.models.double_well import DoubleWellTwinClassifier
from lrbench.models.kernel_ridge import KernelRidgeClassifier
from lrbench.models.least_squares import WithinClassScatterClassifier
from lrbench.models.low_rank import LowRankTargetClassifier
from lrbench.models.support_vector import SupportVectorClassifier
from lrbench.solvers.lifts import GradientNormLift
from lrbench.solvers.svm import DualPath
from lrbench.solvers.svm_primal import PrimalPath
from lrbench.solvers.thin_svd import thin_svd

TIGHT = {"solver": cp.CLARABEL, "tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12}
tall_and_wide = pytest.mark.parametrize(("n", "d"), [(45, 3), (18, 25)])


@tall_and_wide
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_kernel_ridge_is_scikit_learns(blobs, kernel, n, d):
    X, y, new = blobs(n, d)
    reference = KernelRidge(alpha=0.1, kernel=kernel, gamma=0.7, degree=2).fit(X, np.eye(3)[y])
    model = KernelRidgeClassifier(0.1, kernel, gamma=0.7).fit(X, y)
    assert_allclose(model.decision_function(new), reference.predict(new), atol=1e-9)


@tall_and_wide
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_svm_is_scikit_learns_one_against_rest(blobs, kernel, n, d, n_classes):
    X, y, new = blobs(n, d, n_classes)
    settings = {"C": 8.0, "kernel": kernel, "gamma": 0.7, "tol": 1e-8}
    expected = OneVsRestClassifier(SVC(**settings)).fit(X, y).decision_function(new)
    model = SupportVectorClassifier(**settings).fit(X, y)
    assert_allclose(model.decision_function(new), expected, atol=1e-4)
    if kernel == "linear":
        assert_allclose((new @ model.coef_.T + model.intercept_).squeeze(), expected, atol=1e-4)


@given(
    n=st.integers(4, 80),
    kernel=st.sampled_from(["linear", "rbf"]),
    log_Cs=st.lists(st.floats(-3, 2.5), min_size=1, max_size=5),
    seed=st.integers(0, 1000),
)
def test_warm_started_svm_closes_its_duality_gap(blobs, n, kernel, log_Cs, seed):
    X, y, _ = blobs(n, 2, seed=seed)
    K = pairwise_kernels(X.round(1), metric=kernel)  # rounded, so that rows repeat
    signs, path = 2.0 * (y == 0) - 1, DualPath(K, y == 0, np.empty(K.size))
    for C in 10.0 ** np.array(log_Cs):
        beta, intercept, _, converged = path.solve(C, 1e-8)
        assert converged
        assert beta.sum() == pytest.approx(0, abs=1e-9 * C)
        assert_allclose(signs * beta, np.clip(signs * beta, 0, C), atol=1e-12)
        norm = beta @ K @ beta / 2
        primal = norm + C * np.maximum(1 - signs * (K @ beta + intercept), 0).sum()
        assert primal == pytest.approx(signs @ beta - norm, rel=1e-5)


@given(
    n=st.integers(4, 150),
    d=st.integers(1, 6),
    log_scale=st.integers(-3, 2),
    separable=st.booleans(),
    log_Cs=st.lists(st.floats(-3, 2.5), min_size=1, max_size=3),
    seed=st.integers(0, 1000),
)
def test_primal_svm_closes_its_duality_gap(n, d, log_scale, separable, log_Cs, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)).round(seed % 3)  # rounded, so that rows repeat
    positive = X[:, 0] + (not separable) * rng.normal(size=n) > 0.3
    X[:2, 0], positive[:2] = (1, -1), (True, False)
    X *= 10.0**log_scale
    signs, path = 2.0 * positive - 1, PrimalPath(X, positive)
    for C in 10.0 ** np.array(log_Cs):
        w, intercept, _, converged = path.solve(C, 1e-6)
        assert converged
        beta = C * signs * path._shares
        assert beta.sum() == pytest.approx(0, abs=1e-6 * C)
        primal = w @ w / 2 + C * np.maximum(1 - signs * (X @ w + intercept), 0).sum()
        dual = signs @ beta - np.sum((beta @ X) ** 2) / 2
        assert primal == pytest.approx(dual, abs=1e-6 * C * n)


@pytest.mark.parametrize("C", [1e-4, 1.0])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_svm_on_many_rows_is_scikit_learns(blobs, C, n_classes):
    X, y, new = blobs(300, 4, n_classes)
    reference = OneVsRestClassifier(SVC(C=C, kernel="linear", tol=1e-5)).fit(X, y)
    model = SupportVectorClassifier(C, tol=1e-8).fit(X, y)
    assert_allclose(model.decision_function(new), reference.decision_function(new), atol=1e-4)


def test_only_a_finite_lift_takes_more_rows_than_a_kernel_matrix_can():
    X = np.random.default_rng(0).normal(size=(16_000, 2))
    line, ring = X[:, 0] > X[:, 1], np.hypot(*X.T) > 1
    assert SupportVectorClassifier().fit(X, line).score(X, line) > 0.99
    assert SupportVectorClassifier(1e4, "quadratic_surface").fit(X, ring).score(X, ring) > 0.99
    with pytest.raises(InputError, match="a row per sample"):
        SupportVectorClassifier(kernel="rbf").fit(X, ring)


def test_qssvm_on_many_rows_is_an_svm_on_its_lift(blobs):
    X, y, new = blobs(4000, 2, n_classes=2)
    lifted = GradientNormLift(X).features
    reference = SVC(C=30, kernel="linear", tol=1e-8).fit(lifted(X), y)
    model = SupportVectorClassifier(30, "quadratic_surface", tol=1e-8).fit(X, y)
    assert_allclose(
        model.decision_function(new), reference.decision_function(lifted(new)), atol=1e-4
    )


@pytest.mark.parametrize("dependent_columns", [False, True])
def test_qssvm_solves_its_quadratic_programme(blobs, lift, dependent_columns):
    X, y, new = blobs(40, 3, n_classes=2)
    if dependent_columns:
        X, new = (np.column_stack([rows, rows[:, 0], np.ones(len(rows))]) for rows in (X, new))
    d, ones = X.shape[1], np.ones((len(X), 1))
    A, b, c = cp.Variable((d, d), symmetric=True), cp.Variable((1, d)), cp.Variable()

    def f(rows):
        return cp.sum(cp.multiply(rows @ A, rows), axis=1) / 2 + rows @ b[0] + c

    hinge = cp.sum(cp.pos(1 - cp.multiply(2 * y - 1, f(X))))
    cp.Problem(cp.Minimize(cp.sum_squares(X @ A + ones @ b) + 100 * hinge)).solve(**TIGHT)
    model = SupportVectorClassifier(100, "quadratic_surface", tol=1e-8).fit(X, y)
    assert_allclose(model.decision_function(new), f(new).value, atol=1e-4)


@tall_and_wide
@pytest.mark.parametrize("scatter", [0.0, 0.05, 30.0])
def test_wcsdlsr_reaches_the_optimum_of_cvxpy(blobs, n, d, scatter):
    X, y, _ = blobs(n, d)
    Y = np.eye(3)[y]
    W, c = cp.Variable((d, 3)), cp.Variable((1, 3))
    T = Y + cp.multiply(2 * Y - 1, cp.Variable(Y.shape, nonneg=True))
    objective = (
        cp.sum_squares(X @ W + np.ones((n, 1)) @ c - T)
        + scatter * cp.sum_squares(T - Y @ np.linalg.pinv(Y) @ T)
        + 0.1 * cp.sum_squares(W)
    )
    cp.Problem(cp.Minimize(objective)).solve(**TIGHT)
    model = WithinClassScatterClassifier(0.1, scatter).fit(X, y)
    assert_allclose(model.coef_, W.value.T, atol=1e-4)
    assert_allclose(model.intercept_, c.value[0], atol=1e-4)


@tall_and_wide
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_wcsdlsr_paper_solver_is_block_descent(blobs, n, d):
    X, y, _ = blobs(n, d)
    model = WithinClassScatterClassifier(0.1, 0.5, solver="paper").fit(X, y)
    Y, centred = np.eye(3)[y], X - X.mean(axis=0)
    B, T, averaging, trace = 2 * Y - 1, Y, Y @ np.linalg.pinv(Y), []
    for _ in range(model.n_iter_):
        W = np.linalg.solve(centred.T @ centred + 0.1 * np.eye(d), centred.T @ T)
        F = X @ W + (T - X @ W).mean(axis=0)
        T = Y + B * np.maximum(B * ((F + 0.5 * averaging @ T) / 1.5 - Y), 0)
        scatter = np.sum((T - averaging @ T) ** 2)
        trace.append(np.sum((F - T) ** 2) + 0.5 * scatter + 0.1 * np.sum(W**2))
    assert model.n_iter_ > 1
    assert_allclose(model.decision_function(X), F, atol=1e-10)
    assert_allclose(model.objective_trace_, trace)


@tall_and_wide
def test_lrdlsr_is_its_authors_iteration(blobs, n, d):
    X, y, new = blobs(n + 1, d)
    Y = np.eye(3)[y]
    B, P, M, multiplier = 2 * Y - 1, Y.copy(), np.ones_like(Y), np.zeros_like(Y)
    W, mu, steps = np.zeros((d, 3)), 1e-5, 0
    while True:
        steps += 1
        T = (X @ W + 0.2 * (Y + B * M) + mu * P - multiplier) / (1 + 0.2 + 0.05 + mu)
        for k in range(3):
            U, sigma, Vt = np.linalg.svd((T + multiplier / mu)[y == k], full_matrices=False)
            P[y == k] = U * np.maximum(sigma - 0.1 / mu, 0) @ Vt
        W = np.linalg.solve(X.T @ X + 0.01 * np.eye(d), X.T @ T)
        M = np.maximum(B * (T - Y), 0)
        if np.abs(T - P).max() < 1e-6:
            break
        multiplier += mu * (T - P)
        mu *= 1.1

    model = LowRankTargetClassifier(0.01, fidelity=0.2, lambda_target=0.05).fit(X, y)
    assert model.n_iter_ == steps
    assert_allclose(model.decision_function(new), new @ W, atol=1e-8)
    neighbour = KNeighborsClassifier(1).fit(normalize(X @ W), y).predict(normalize(new @ W))
    assert_array_equal(model.set_params(rule="nearest").fit(X, y).predict(new), neighbour)


@tall_and_wide
def test_lrdlsr_is_unmoved_by_a_rotation_of_badly_scaled_features(blobs, n, d):
    X, y, new = blobs(n, d)
    X[:, 0], new[:, 0] = 1e8 * X[:, 0], 1e8 * new[:, 0]
    axes = np.linalg.svd(X, full_matrices=False)[2].T
    mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(d, d)))[0]
    expected = LowRankTargetClassifier().fit(X @ axes, y).decision_function(new @ axes)
    model = LowRankTargetClassifier().fit(X @ mixing, y)
    assert_allclose(model.decision_function(new @ mixing), expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(30, 6), (6, 30)])
@pytest.mark.parametrize("values", [[9, 5, 4, 3, 2, 1], [9, 5, 4, 3, 2, 1e-9], [9, 5, 4, 3]])
def test_thin_svd_finds_known_singular_values(shape, values):
    rng = np.random.default_rng(0)
    U, V = (np.linalg.qr(rng.normal(size=(side, len(values))))[0] for side in shape)
    left, singular, right = thin_svd(U * values @ V.T, 6)
    assert_allclose(singular, values, rtol=1e-5)
    assert_allclose(left * singular @ right, U * values @ V.T, atol=1e-12)
    assert_allclose([left.T @ left, right @ right.T], [np.eye(len(values))] * 2, atol=1e-12)


def test_double_well_on_wide_rows_is_the_shortest_affine_fit(blobs):
    X, y, new = blobs(18, 25)
    X = minmax_scale(X)
    affine = np.linalg.lstsq(np.column_stack([X, np.ones(18)]), np.eye(3)[y] - 1)[0]
    expected = np.abs(new @ affine[:-1] + affine[-1]) / np.linalg.norm(affine[:-1], axis=0)
    model = DoubleWellTwinClassifier(0.1, 4.0).fit(X, y)
    assert_allclose(-model.decision_function(new), expected, atol=1e-9)


@pytest.mark.parametrize(("C", "alpha"), [(0.1, 0.01), (1.0, 1.0), (30.0, 0.2)])
def test_double_well_is_weighted_ridge_on_its_explicit_features(blobs, lift, C, alpha):
    X, y, new = blobs(50, 3)
    X = minmax_scale(X)

    def features(rows):
        z = np.column_stack([lift(rows), np.ones(len(rows))])
        return np.hstack([lift(z)[:, : -z.shape[1]], z])

    E = features(X)
    penalty = alpha * np.diag(np.arange(E.shape[1]) < E.shape[1] - 4)
    weighted = [E.T * np.where(y == k, 1, C) for k in range(3)]
    V = np.column_stack(
        [np.linalg.solve(w @ E + penalty, w @ -(1.0 * (y != k))) for k, w in enumerate(weighted)]
    )
    values = np.abs(features(new) @ V)
    slopes = [(features(new + h) - features(new - h)) @ V / 2e-6 for h in 1e-6 * np.eye(3)]

    for rule, expected in [
        ("value", values),
        ("distance", values / np.linalg.norm(slopes, axis=0)),
    ]:
        model = DoubleWellTwinClassifier(alpha, C, rule).fit(10 * X - 3, y)
        assert_allclose(-model.decision_function(10 * new - 3), expected, rtol=1e-6)


@pytest.mark.parametrize("n", [300, 4000], ids=["dual", "primal"])
def test_a_small_C_still_ranks_the_classes_as_the_optimum_does(blobs, n):
    X, y, _ = blobs(n, 2, n_classes=5)
    C, features = 2.0**-8, GradientNormLift(X).features(X)
    # The reference solves for (f + 1)/C, so that its own tolerance is small beside the span.
    scores = []
    for own in y == np.arange(5)[:, None]:
        w, c = cp.Variable(features.shape[1]), cp.Variable()
        # No score comes near +1, so a class's own rows all have a loss, linear in the score.
        loss = cp.sum(cp.pos(features[~own] @ w + c)) - cp.sum(features[own] @ w + c)
        cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + loss)).solve(**TIGHT)
        scores.append(features @ w.value + c.value)
    expected = np.transpose(scores)
    assert expected.max() < 2 / C
    model = SupportVectorClassifier(C, "quadratic_surface").fit(X, y)
    assert model.converged_
    assert_allclose((model.decision_function(X) + 1) / C, expected, atol=0.01 * np.ptp(expected))
