"""The routes that only large or oddly laid out inputs take, against the plain one."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from lrbench import SmoothLogisticRegression as Smooth
from lrbench.errors import InputError
from lrbench.solvers import (
    jit,
    lasso_qp,
    passes,
    smooth_dual,
    smooth_routes,
    smooth_small,
    smooth_tall,
    weighted_gram,
)
from lrbench.solvers.dense_working_set import DenseWorkingSet
from lrbench.solvers.matrix_free_step import MatrixFreeStep
from lrbench.solvers.rows import row_dot
from lrbench.solvers.sparse_working_set import SparseWorkingSet
from lrbench.structure.smoothing import penalty_matrix
from tests.smooth.reference import objective, problem

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def watch(monkeypatch, shortcut):
    """A list of whether each call of this shortcut reached the optimum."""
    outcomes = []

    def solve(*arguments):
        solution = shortcut(*arguments)
        outcomes.append(solution is not None)
        return solution

    monkeypatch.setattr(smooth_routes, shortcut.__name__, solve)
    return outcomes


@pytest.fixture
def sampled(monkeypatch):
    """Lets small inputs count as tall."""
    monkeypatch.setattr(smooth_tall, "_FEWEST_VALUES", 0)
    return watch(monkeypatch, smooth_tall.solve_tall)


def tall(n=9001, d=8):
    rng = np.random.default_rng(0)
    y = np.arange(n) % 2
    X = rng.normal(size=(n, d)).cumsum(axis=1) + 0.5 * y[:, None] * rng.normal(size=d)
    return X * np.logspace(-1, 1, d) + 3, y


def best(model, X, y, weight=None):
    """In Fortran order, which neither the sampled solver nor dual ascent takes."""
    tight = Smooth(**{**model.get_params(), "tol": 1e-10})
    return tight.fit(np.asfortranarray(X), y, weight).objective_


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "options",
    [
        {"lambda1": 0, "lambda2": 0},
        {"lambda1": 0, "lambda2": 5, "smoothing": "identity"},
        {"lambda1": 100, "lambda2": 0},
        {"lambda1": 30, "lambda2": 10},
        {"lambda1": 30, "lambda2": 1e4, "smoothing": "identity", "fit_intercept": False},
        {"lambda1": 30, "lambda2": 0, "penalize_intercept": True},
    ],
    ids=str,
)
def test_a_sampled_fit_is_within_its_gap_of_the_optimum(sampled, options, dtype):
    X, y = tall()
    X, weight = X.astype(dtype), np.random.default_rng(1).integers(0, 4, len(y))
    model = Smooth(**options).fit(X, y, weight)
    assert sampled == [True]
    assert model.objective_ - best(model, X, y, weight) <= model.dual_gap_ + 1e-8
    assert model.dual_gap_ <= 1e-6 * model.objective_
    w, b = model.coef_[0], model.intercept_[0]
    Q = model.lambda2 * penalty_matrix(model.smoothing, None, len(w))
    reached = objective(X, y, w, b, model.lambda1, Q, weight)
    reached += model.lambda1 * abs(b) * model.penalize_intercept
    assert model.objective_ == pytest.approx(reached, rel=1e-10)


@pytest.mark.parametrize("rare", ["feature", "class", "large value"])
def test_what_a_sample_misses_is_still_fitted(sampled, rare):
    X, y = tall()
    if rare == "class":
        y[20:] = 0
    else:
        X[:, 0] *= 1e-6 * (rare == "large value")
        X[[1, 3, 5, 6], 0] = 50
    model = Smooth(0, 0).fit(X, y)
    assert len(sampled) == 1
    assert model.objective_ == pytest.approx(best(model, X, y), rel=1e-6)


def test_lambda_max_holds_on_tall_data(sampled):
    X, y = tall()
    largest = Smooth().lambda_max(X, y)
    assert not Smooth(largest).fit(X, y).coef_.any()
    assert Smooth(0.9999 * largest).fit(X, y).coef_.any()
    assert len(sampled) == 2


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("container", [np.array, np.asfortranarray, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("shape", [(9001, 8), (30, 8), (30, 200)], ids=str)
def test_the_solver_itself_refuses_what_is_not_finite(sampled, shape, container, value):
    X, y = tall(*shape)
    X[7, -1] = value
    with pytest.raises(InputError, match="NaN, infinity"):
        Smooth(1e9, 0).fit(container(X), y)


@pytest.mark.parametrize("kind", ["tall", "wide"])
def test_memory_order_changes_nothing(kind):
    X, y = problem(kind)
    plain = Smooth().fit(X, y)
    for other in np.asfortranarray(X), pd.DataFrame(X), X.repeat(2, axis=1)[:, ::2]:
        np.testing.assert_allclose(Smooth().fit(other, y).coef_, plain.coef_, atol=1e-6)


def test_a_sparse_ridge_fit_stays_within_three_times_its_data():
    rng = np.random.default_rng(0)
    X = sparse.random_array((4000, 5000), density=0.01, format="csr", rng=rng)
    model, y = Smooth(0, 1.0, "identity"), rng.integers(0, 2, 4000)
    model.fit(X, y)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * (X.data.nbytes + X.indices.nbytes)


@pytest.mark.parametrize("count", [1, 31, 32, 33, 70])
def test_one_pass_gives_both_products(count):
    rng = np.random.default_rng(0)
    X, v = rng.normal(size=(80, 11)), rng.normal(size=12)
    rows = np.sort(rng.choice(80, count, replace=False))
    weight, sign = rng.random(count), rng.choice([-1.0, 1.0], count)
    A = np.column_stack([X, np.ones(80)])[rows]
    for given, r in (None, A @ v), (sign, -sign * expit(-sign * (A @ v))):
        z, total = passes.there_and_back(X, rows.astype(np.uint64), v, weight, given)
        np.testing.assert_allclose(z, A @ v)
        np.testing.assert_allclose(total, (weight * r) @ A)


def test_sparse_and_dense_working_sets_hold_the_same_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(21, 9)) * (rng.random((21, 9)) < 0.4)
    X[:, 2] = 0
    sets = DenseWorkingSet(X, centre=False), SparseWorkingSet(sparse.csr_array(X), centre=False)
    for active in sets:
        active.add(np.array([9]))
        active.add(np.array([5, 2, 0, 7]))
        active.keep(np.array([0, 2, 4]))
        active.add(np.array([5, 1]))
    expected = np.column_stack([X, np.ones(21)]).T[[9, 2, 7, 5, 1]]
    np.testing.assert_array_equal(sets[0].columns, expected)
    np.testing.assert_array_equal(sets[1].columns.toarray(), expected)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_large_single_precision_ridge_agrees_with_scikit_learn(order):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(1603, 1100)) + 1).astype(np.float32, order=order)
    X[:, 5] = 0.3
    y = (X[:, :20].sum(axis=1) + rng.logistic(size=len(X)) > 19).astype(int)
    model = Smooth(0, 2.0, "identity").fit(X, y)
    peer = LogisticRegression(C=0.5, solver="newton-cg", tol=1e-9).fit(X.astype(float), y)
    Q = 2 * np.eye(1100)
    ours, theirs = (objective(X, y, m.coef_[0], m.intercept_[0], 0, Q) for m in (model, peer))
    assert ours == pytest.approx(model.objective_, rel=1e-10)
    assert ours == pytest.approx(theirs, rel=1e-6)
    assert model.coef_[0, 5] == 0


@pytest.fixture
def by_rows(monkeypatch):
    return watch(monkeypatch, smooth_dual.solve_dual)


def wide(container=np.array):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 2000)) * (rng.random((150, 2000)) < 0.1)
    return container(X), np.sort(rng.random(150) < 0.3).astype(int), rng.integers(0, 4, 150)


@pytest.mark.parametrize("container", [np.array, np.float32, sparse.csr_array])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("lambda2", [1e-3, 1.0, 1e4])
def test_a_wide_ridge_agrees_with_scikit_learn(by_rows, container, fit_intercept, lambda2):
    X, y, weight = wide(container)
    model = Smooth(0, lambda2, "identity", fit_intercept=fit_intercept).fit(X, y, weight)
    assert by_rows == [True]
    X = sparse.csr_array(X).astype(float)
    peer = LogisticRegression(
        C=1 / lambda2, solver="newton-cg", tol=1e-12, fit_intercept=fit_intercept
    ).fit(X, y, weight)
    Q = lambda2 * sparse.eye_array(2000)
    ours, theirs = (
        objective(X, y, m.coef_[0], m.intercept_[0], 0, Q, weight) for m in (model, peer)
    )
    assert ours == pytest.approx(model.objective_, rel=1e-10)
    assert ours - theirs <= model.dual_gap_ + 1e-12 * ours <= 1.001e-6 * ours


def test_rows_too_alike_for_dual_ascent_are_still_fitted(by_rows):
    X, y, _ = wide()
    X = X.cumsum(axis=1).cumsum(axis=0)
    model = Smooth(0, 1e4, "identity").fit(X, y)
    assert by_rows == [False]
    assert model.objective_ == pytest.approx(best(model, X, y), rel=1e-6)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("transposed", [False, True])
def test_a_large_ridge_refuses_what_is_not_finite(container, transposed):
    X = np.ones((600, 500) if transposed else (500, 600))
    X[7, 9], X[0] = np.nan, 0
    with pytest.raises(InputError, match="NaN, infinity"):
        Smooth(0, 1.0, "identity").fit(container(X), np.arange(len(X)) % 2)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("lambdas", [(0.0, 3.0), (4.0, 0.0), (1.0, 3.0)], ids=str)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_coarse_and_narrow_copies_cost_no_accuracy(lambdas, dtype, fit_intercept):
    """Offsets, outliers and scales are what 16-bit levels and uncentred columns could get wrong."""
    rng = np.random.default_rng(0)
    X = rng.standard_t(2, size=(1201, 400))
    y = (X[:, :30].sum(axis=1) + 3 * rng.logistic(size=len(X)) > 0).astype(int)
    X = (X * np.logspace(-1, 2, 400) + 1000 * fit_intercept * (np.arange(400) % 3)).astype(dtype)
    model = Smooth(*lambdas, "identity", fit_intercept=fit_intercept).fit(X, y)
    X, Q = X.astype(float), lambdas[1] * np.eye(400)
    reached = objective(X, y, model.coef_[0], model.intercept_[0], lambdas[0], Q)
    assert reached == pytest.approx(model.objective_, rel=1e-9)
    tight = Smooth(**{**model.get_params(), "tol": 1e-10}).fit(sparse.csr_array(X), y)
    assert reached == pytest.approx(tight.objective_, rel=1e-6)


@pytest.mark.parametrize("n", [1, 2, 5, 8])
def test_moments_by_rows(n):
    X = np.random.default_rng(0).normal(size=(n, 6)) + 1e6
    means, squares, reach = passes.column_moments(X)
    np.testing.assert_allclose(means, X.mean(axis=0), rtol=1e-14)
    np.testing.assert_allclose(squares, n * X.var(axis=0), rtol=1e-8)
    assert (np.abs(X - means) <= reach + 1e-9).all()


@pytest.mark.parametrize("container", [np.array, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("centre", [False, True])
def test_deferring_the_copies_changes_nothing(container, centre):
    rng = np.random.default_rng(0)
    X = container(rng.normal(size=(21, 9)) * (rng.random((21, 9)) < 0.5))
    kind = SparseWorkingSet if sparse.issparse(X) else DenseWorkingSet
    w, curvature, answers = rng.normal(size=4), rng.random(21), []
    for defer in False, True:
        active = kind(X, centre)
        active.add(np.array([9]))
        active.add(np.array([5, 2, 0, 7]), defer)
        active.keep(np.array([0, 1, 3, 4]))
        assert active.has_copies != defer
        times = active.gram_times(curvature, np.arange(4), 0.0, coarse=defer)
        found = [active.decisions(w), times(w), *active.weighted_moments(curvature)]
        answers.append([*found, active.squared_norms, active.gram(curvature, 0, True)])
    for copied, deferred in zip(*answers, strict=True):
        np.testing.assert_allclose(deferred, copied, rtol=1e-3)


def test_an_ill_conditioned_ridge_is_not_misled_by_coarse_products():
    X = np.tile(np.random.default_rng(0).normal(size=(700, 250)), 2) + 100
    y = (X[:, 0] > X[:, 1]).astype(int)
    model = Smooth(0, 1.0, "identity", fit_intercept=False).fit(X, y)
    peer = LogisticRegression(solver="newton-cholesky", fit_intercept=False, tol=1e-12).fit(X, y)
    theirs = objective(X, y, peer.coef_[0], 0, 0, np.eye(500))
    assert model.objective_ == pytest.approx(theirs, rel=1e-6)


def test_a_sparse_lasso_with_dependent_columns_takes_few_passes(monkeypatch):
    rng, passes_taken = np.random.default_rng(0), []
    X = sparse.random_array((1000, 25_000), density=2e-3, format="csr", rng=rng)
    y, improve = rng.integers(0, 2, 1000), MatrixFreeStep.improve

    def counted(step, *arguments):
        improve(step, *arguments)
        passes_taken.append(step.passes)

    monkeypatch.setattr(MatrixFreeStep, "improve", counted)
    Smooth(Smooth().lambda_max(X, y) / 20, 0).fit(X, y)
    assert 0 < sum(passes_taken) < 3000


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("lambda2", [0.01, 0.1, 1.0, 10.0, 1000.0])
def test_dual_ascent_hands_over_once_it_stands_still(lambda2):
    X, y = sparse.csr_array(np.eye(3, 8) * np.arange(1.0, 9)), np.array([0, 1, 0])
    model = Smooth(0, lambda2, "identity", fit_intercept=False, tol=1e-19, max_iter=30).fit(X, y)
    peer = LogisticRegression(C=1 / lambda2, solver="newton-cg", fit_intercept=False, tol=1e-12)
    np.testing.assert_allclose(model.coef_, peer.fit(X, y).coef_, atol=1e-6)


def test_the_small_solver_is_recompiled_when_its_step_changes():
    assert lasso_qp.__file__ in jit._imported_kernel_files(smooth_small._solve.py_func)
    assert row_dot.__code__.co_filename in jit._imported_kernel_files(weighted_gram.damp.py_func)
