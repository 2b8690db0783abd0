"""LSR, DLSR, HQSLSR and SQSLSR against scikit-learn, cvxpy and the paper's Algorithm 1."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, Ridge

from benchmarks.surface import algorithm_1
from benchmarks.surface_shapes import peak_bytes
from lrbench import LeastSquaresClassifier, QuadraticSurfaceClassifier
from lrbench.data import load
from lrbench.errors import InputError
from lrbench.solvers import refined_ridge

may_not_converge = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
# Solved among the features, and among the samples.
shapes = pytest.mark.parametrize(
    ("estimator", "n", "d"),
    [
        (LeastSquaresClassifier, 60, 4),
        (LeastSquaresClassifier, 20, 35),
        (QuadraticSurfaceClassifier, 60, 4),
        (QuadraticSurfaceClassifier, 24, 8),
    ],
)


def features(estimator, lift, X):
    return lift(X) if estimator is QuadraticSurfaceClassifier else X


@shapes
@pytest.mark.parametrize("n_classes", [2, 4])
def test_hard_form_is_ridge_on_the_lifted_features(blobs, lift, estimator, n, d, n_classes):
    X, y, new = blobs(n, d, n_classes)
    Z, Y = features(estimator, lift, X), np.eye(n_classes)[y]
    model, ridge = estimator(alpha=0.1).fit(X, y), Ridge(alpha=0.1).fit(Z, Y)

    assert_allclose(model.coef_, ridge.coef_, atol=1e-10)
    assert_allclose(model.intercept_, ridge.intercept_, atol=1e-10)
    scores = ridge.predict(features(estimator, lift, new))
    expected = scores[:, 1] - scores[:, 0] if n_classes == 2 else scores
    assert_allclose(model.decision_function(new), expected, atol=1e-10)
    objective = np.sum((ridge.predict(Z) - Y) ** 2) + 0.1 * np.sum(ridge.coef_**2)
    assert model.objective_ == pytest.approx(objective)


@shapes
@pytest.mark.parametrize(("n_classes", "alpha"), [(2, 2**-8), (3, 2**-8), (3, 4.0)])
def test_soft_form_reaches_the_optimum_of_cvxpy(blobs, lift, estimator, n, d, n_classes, alpha):
    X, y, _ = blobs(n, d, n_classes)
    Z, Y = features(estimator, lift, X), np.eye(n_classes)[y]
    W, c = cp.Variable((Z.shape[1], n_classes)), cp.Variable((1, n_classes))
    drag = cp.Variable(Y.shape, nonneg=True)
    error = Z @ W + np.ones((n, 1)) @ c - Y - cp.multiply(2 * Y - 1, drag)
    problem = cp.Problem(cp.Minimize(cp.sum_squares(error) + alpha * cp.sum_squares(W)))
    optimum = problem.solve(cp.CLARABEL, tol_gap_abs=1e-12, tol_gap_rel=1e-12)

    model = estimator(alpha=alpha, soft=True).fit(X, y)
    assert model.objective_ == pytest.approx(optimum, rel=1e-7)
    assert model.dual_gap_ < 1e-9 * optimum
    assert_allclose(model.coef_, W.value.T, atol=1e-4)
    assert_allclose(model.intercept_, c.value[0], atol=1e-4)


@may_not_converge
@shapes
@pytest.mark.parametrize("alpha", [2**-8, 0.5, 64.0])
def test_paper_solver_is_algorithm_1(blobs, lift, estimator, n, d, alpha):
    X, y, _ = blobs(n, d)
    Z, Y = features(estimator, lift, X), np.eye(3)[y]
    W, c, steps = algorithm_1(Z, Y, alpha)
    model = estimator(alpha=alpha, soft=True, solver="paper").fit(X, y)

    assert model.n_iter_ == len(model.objective_trace_) == steps
    assert_allclose(model.coef_, W.T, atol=1e-9)
    assert_allclose(model.intercept_, c, atol=1e-9)
    shortfall = np.maximum((2 * Y - 1) * (Y - Z @ W - c), 0)
    objective = np.sum(shortfall**2) + alpha * np.sum(W**2)
    assert model.objective_trace_[-1] == pytest.approx(objective)
    assert model.objective_ == pytest.approx(objective)


@may_not_converge
@given(
    n=st.integers(5, 50),
    d=st.integers(1, 9),
    n_classes=st.integers(2, 5),
    log_alpha=st.floats(-6, 6),
    seed=st.integers(0, 1000),
)
def test_objective_never_rises_and_the_gap_bounds_what_is_left(
    blobs, n, d, n_classes, log_alpha, seed
):
    X, y, _ = blobs(n, d, n_classes, seed)
    exact = QuadraticSurfaceClassifier(10**log_alpha, soft=True).fit(X, y)
    paper = QuadraticSurfaceClassifier(10**log_alpha, soft=True, solver="paper").fit(X, y)

    assert (np.diff(paper.objective_trace_) <= 1e-9 * paper.objective_).all()
    assert exact.converged_
    assert exact.dual_gap_ <= 1e-6 * exact.objective_
    rounding = 1e-8 * exact.objective_
    assert -rounding <= paper.objective_ - exact.objective_ <= paper.dual_gap_ + rounding


def test_paper_solver_says_when_it_hits_its_cap(blobs):
    X, y, _ = blobs()
    with pytest.warns(ConvergenceWarning, match="20 steps"):
        model = QuadraticSurfaceClassifier(1e-4, soft=True, solver="paper").fit(X, y)
    assert (model.converged_, model.n_iter_) == (False, 20)


@pytest.mark.parametrize(("n", "d"), [(60, 4), (30, 1000)])
def test_surfaces_give_the_scores_and_the_importances(blobs, n, d):
    X, y, new = blobs(n, d, n_classes=2)
    model = QuadraticSurfaceClassifier(soft=True).fit(X, y)
    A, b = model.quadratic_, model.linear_
    f = (np.vecdot(new @ A, new) / 2).T + new @ b.T + model.intercept_

    assert_allclose(A, A.swapaxes(1, 2), atol=1e-14)
    assert_allclose(f[:, 1] - f[:, 0], model.decision_function(new), atol=1e-9)
    assert_allclose(f.sum(axis=1), 1)
    assert_allclose(model.feature_importances_, (np.abs(A).sum(axis=2) + np.abs(b)).sum(axis=0))


def test_surfaces_too_large_to_build_are_absent(blobs):
    X, y, _ = blobs(10, 6000, n_classes=2)
    model = QuadraticSurfaceClassifier().fit(X, y)
    assert model.score(X, y) == 1
    assert not hasattr(model, "coef_")
    with pytest.raises(InputError, match="72,000,000"):
        _ = model.quadratic_


def test_a_tall_table_is_lifted_in_blocks(blobs, lift):
    X, y, _ = blobs(40_000, 12)
    order = np.argsort(y)  # so that the first block is not typical of the rest
    X, y = X[order], y[order]
    model = QuadraticSurfaceClassifier().fit(X[::10].copy(), y[::10])
    peak = peak_bytes(lambda: model.fit(X, y))

    Z = lift(X)
    assert peak < Z.nbytes / 2
    assert_allclose(model.coef_, Ridge().fit(Z, np.eye(3)[y]).coef_, atol=1e-8)


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("scale", [1e-13, 1e9])
def test_scaling_features_is_scaling_the_penalty(blobs, soft, scale):
    X, y, new = blobs()
    expected = LeastSquaresClassifier(1.0, soft).fit(X, y).decision_function(new)
    model = LeastSquaresClassifier(scale**2, soft).fit(X * scale, y)
    assert_allclose(model.decision_function(new * scale), expected, atol=1e-9)


@may_not_converge
@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("alpha", [0.0, 1e-9])
def test_huge_duplicated_and_constant_columns_change_nothing(blobs, alpha, seed):
    def spoil(X):
        return np.column_stack([X[:, :1] * [1e9, 1e9], X[:, 1:], np.tile([0, 7.3], (len(X), 1))])

    X, y, new = blobs(seed=seed)
    model = LeastSquaresClassifier(alpha).fit(spoil(X), y)
    expected = LinearRegression().fit(X, np.eye(3)[y]).predict(new)
    assert_allclose(model.decision_function(spoil(new)), expected, atol=1e-7)
    assert_allclose(model.coef_[:, -2:], 0, atol=1e-7)


@pytest.mark.parametrize("alpha", [0.0, 1e-6, 1.0])
def test_separable_classes_end_with_finite_weights(blobs, alpha):
    X, y, _ = blobs()
    X += 5 * np.eye(3)[y]
    model = QuadraticSurfaceClassifier(alpha, soft=True).fit(X, y)
    assert model.converged_
    assert model.score(X, y) == 1


@pytest.mark.parametrize("soft", [False, True])
def test_large_and_nearly_dependent_features_reach_the_optimum(blobs, soft):
    X, y, _ = blobs(200, 6)
    # A rotation changes nothing in the problem, but hides five features behind the sixth.
    X, rotation = X * [1e8, 1, 1, 1, 1, 1], np.linalg.qr(X[:6])[0]
    expected = LeastSquaresClassifier(2**-8, soft).fit(X, y)
    model = LeastSquaresClassifier(2**-8, soft).fit(X @ rotation, y)

    assert model.converged_
    assert model.objective_ == pytest.approx(expected.objective_, rel=1e-6)
    (point,) = model.path(X @ rotation, y, X @ rotation)([{}])
    assert_allclose(point.decision, expected.decision_function(X), atol=1e-5)


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("name", ["vehicle", "segmentation"])
def test_unscaled_real_data_reaches_the_optimum(real_data, name, soft):
    dataset = load(name)
    assert QuadraticSurfaceClassifier(2**-8, soft).fit(dataset.X, dataset.y).converged_


@pytest.mark.parametrize("soft", [False, True])
def test_a_wide_table_is_not_copied(blobs, soft):
    X, y, _ = blobs(30, 30_000)
    X = X.astype(np.float32)
    model = LeastSquaresClassifier(100.0, soft).fit(X, y)
    assert peak_bytes(lambda: model.fit(X, y)) < X.nbytes
    # The rows' own coordinates state the same problem with as many features as rows.
    axes = np.linalg.qr(X.T.astype(np.float64))[0]
    expected = LeastSquaresClassifier(100.0, soft).fit(X @ axes, y)
    assert_allclose(model.coef_, expected.coef_ @ axes.T, atol=1e-10)


@may_not_converge
def test_soft_solvers_on_many_blocks_of_rows(blobs):
    X, y, _ = blobs(7000, 4)
    W, _, steps = algorithm_1(X, np.eye(3)[y], 1.0)
    paper = LeastSquaresClassifier(soft=True, solver="paper").fit(X, y)
    assert paper.n_iter_ == steps
    assert_allclose(paper.coef_, W.T, atol=1e-9)
    exact = LeastSquaresClassifier(soft=True).fit(X, y)
    assert exact.dual_gap_ < 1e-12 * exact.objective_


@pytest.mark.parametrize("soft", [False, True])
def test_a_fit_spoilt_by_rounding_says_so(blobs, soft):
    X, y, _ = blobs(20, 30)
    X[:, 0] *= 1e9  # drowns the other features in the kernel matrix
    with pytest.warns(ConvergenceWarning, match="Scale the features"):
        assert not LeastSquaresClassifier(soft=soft).fit(X, y).converged_


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("alpha", [1e-3, 1.0, 1e8])
def test_single_precision_factors_give_double_precision_weights(blobs, alpha, n_classes, dtype):
    X, y, _ = blobs(700, 40, n_classes)
    X = (X * np.geomspace(0.1, 100, 40) + 100).astype(dtype)
    X[:, 0] = 1.7e9
    fit, objective, gap = refined_ridge.minimise_refined(X, y, alpha)
    assert not fit.weights[:, 0].any()
    X[:, 0] = 0
    X, Y = X.astype(float), np.eye(n_classes)[y]
    expected = Ridge(alpha, solver="svd").fit(X, Y)
    assert_allclose(X @ fit.weights.T + fit.intercepts, expected.predict(X), atol=1e-6)
    least = np.sum((expected.predict(X) - Y) ** 2) + alpha * np.sum(expected.coef_**2)
    assert objective == pytest.approx(least, rel=1e-9)
    assert gap <= 1e-10 * objective


@pytest.mark.parametrize(("hidden_by", "is_refined"), [(1, True), (1e6, False), (1e25, False)])
@may_not_converge
def test_many_features_fall_back_to_double_precision(monkeypatch, blobs, hidden_by, is_refined):
    X, y, _ = blobs(200, 6)
    X = X * [hidden_by, 1, 1, 1, 1, 1] @ np.linalg.qr(X[:6])[0]
    expected = LeastSquaresClassifier().fit(X, y)
    monkeypatch.setattr(refined_ridge, "_FEWEST_FEATURES", 0)
    monkeypatch.setattr(refined_ridge, "_FEATURES_PER_CLASS", 0)
    model = LeastSquaresClassifier().fit(X, y)
    assert (refined_ridge.minimise_refined(X, y, 1.0) is not None) == is_refined
    assert_allclose(model.decision_function(X), expected.decision_function(X), atol=1e-7)
    assert_allclose(model.intercept_, expected.intercept_, atol=1e-7)
    assert model.objective_ == pytest.approx(expected.objective_, rel=1e-9)
