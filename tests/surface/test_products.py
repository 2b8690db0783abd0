"""The blocked products and sums, against NumPy on whole matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from lrbench import QuadraticSurfaceClassifier
from lrbench.errors import InputError
from lrbench.models.kernel_ridge import KernelRidgeClassifier
from lrbench.solvers import shifted
from lrbench.solvers.importance import absolute_row_sums
from lrbench.solvers.lifted_sums import block_sums
from lrbench.solvers.lifts import QuadraticLift
from lrbench.solvers.moments import moment_sums
from lrbench.solvers.products import combine_rows, row_products


@pytest.fixture(autouse=True, scope="module", params=[False, True], ids=["large", "small"])
def either_blas(request):
    with pytest.MonkeyPatch.context() as patch:
        for module in ("products", "lifted_sums"):
            patch.setattr(f"lrbench.solvers.{module}.has_small_products", lambda: request.param)
        yield


seeds = st.integers(0, 1000)


def assert_sums(sums, Z, targets):
    U = Z - sums.origin
    sizes = np.linalg.norm(U, axis=0) + 1e-300
    assert_allclose(sums.gram / sizes / sizes[:, None], (U / sizes).T @ (U / sizes), atol=1e-10)
    expected = np.vstack([targets @ U, U.sum(axis=0)])
    assert_allclose(sums.products / sizes, expected / sizes, atol=1e-9)


@given(
    n=st.sampled_from([1, 2, 13, 103, 610]),
    d=st.sampled_from([1, 7, 33, 257, 1030]),
    power=st.sampled_from([1, 2, 4]),
    seed=seeds,
)
def test_products_of_rows(n, d, power, seed):
    rng = np.random.default_rng(seed)
    A, B, origin = rng.normal(size=(1 + seed % 200, d)), rng.normal(size=(n, d)), rng.normal(size=d)
    for rows in (A, B):
        expected = (rows - origin) ** power @ (B - origin).T ** power
        assert_allclose(row_products(rows, B, origin, power), expected, rtol=1e-10, atol=1e-9)
    weights = rng.normal(size=(3, n))
    assert_allclose(
        combine_rows(weights, B + 1e9, origin + 1e9),
        weights @ ((B + 1e9) - (origin + 1e9)),
        atol=1e-10,
    )


@given(n=st.integers(2, 1100), m=st.sampled_from([1, 8, 29, 501]), seed=seeds)
def test_sums_over_blocks(n, m, seed):
    rng = np.random.default_rng(seed)
    Z, targets = 100 + rng.normal(size=(n, m)), rng.random((1 + seed % 9, n)) < 0.3
    assert_sums(block_sums(np.array_split(Z, 2), targets, shifted=True), Z, targets)


@given(n=st.integers(3, 300), d=st.integers(1, 24), seed=seeds)
def test_moments_are_accurate_for_every_column_whatever_its_scale(lift, n, d, seed):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n, d)) + rng.choice([0, 100, -100], d)) * 10.0 ** rng.integers(-4, 5, d)
    X[0, 0] *= 1e6
    targets = rng.random((3, n)) < 0.3
    assert_sums(moment_sums(X, targets, QuadraticLift().scale(d), True), lift(X), targets)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_fits_from_moments_are_scikit_learns(blobs, lift, dtype):
    X, y, new = blobs(2000, 11)
    X = (X + np.arange(11) - 5).astype(dtype)
    exact, Y, new = X.astype(np.float64), np.eye(3)[y], new + np.arange(11) - 5
    expected = Ridge(2**-8, solver="svd").fit(lift(exact), Y).predict(lift(new))
    model = QuadraticSurfaceClassifier(2**-8).fit(X, y)
    assert_allclose(model.decision_function(new), expected, atol=1e-8)

    expected = KernelRidge(kernel="poly", degree=2, gamma=0.3).fit(exact, Y).predict(new)
    model = KernelRidgeClassifier(kernel="poly", gamma=0.3).fit(X, y)
    assert_allclose(model.decision_function(new), expected, atol=1e-8)


@given(n=st.integers(0, 9), d=st.sampled_from([1, 63, 97, 576, 700]), seed=seeds)
def test_absolute_row_sums(n, d, seed):
    rng = np.random.default_rng(seed)
    X, a = rng.normal(size=(n, d)), rng.normal(size=n)
    expected = np.abs((X.T * a) @ X * (1 - np.eye(d) / 2)).sum(axis=1)
    assert_allclose(absolute_row_sums(X, a), expected)


def test_importances_that_would_take_hours_are_absent(blobs):
    model = QuadraticSurfaceClassifier(1e12).fit(*blobs(6, 1_100_000)[:2])
    assert not hasattr(model, "feature_importances_")
    with pytest.raises(InputError, match="Filter the features"):
        _ = model.feature_importances_


@pytest.mark.parametrize("scale", [1e-60, 1.0, 1e60])
@pytest.mark.parametrize("shift", [2e-5, 1.0, 1e9])
def test_a_large_system_is_solved_to_double_precision_by_a_single_factor(monkeypatch, shift, scale):
    rng = np.random.default_rng(0)
    A, rhs = rng.normal(size=(1000, 50)), rng.normal(size=(3, 1000)) * scale
    S = A @ A.T * (scale / np.vdot(A, A))
    monkeypatch.delattr(shifted, "_solve_by_cholesky")
    (solution,) = shifted.ShiftedSystem(S).solve(np.array([shift * scale]), rhs)
    expected = np.linalg.solve(S + shift * scale * np.eye(1000), rhs.T).T
    assert_allclose(solution, expected, atol=1e-11 * np.abs(expected).max(), rtol=0)
