"""LSR and DLSR on sparse rows, against the direct solvers on the same rows made dense."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Ridge

from benchmarks.surface_shapes import peak_bytes
from lrbench import LeastSquaresClassifier
from lrbench.errors import InputError
from lrbench.solvers.sparse_ridge import minimise_sparse

both_forms = pytest.mark.parametrize("soft", [False, True])


def table(n, d, n_classes=3, seed=0, density=0.02):
    rng = np.random.default_rng(seed)
    X = sparse.random_array((n, d), density=density, rng=rng).tocsr()
    y = (X @ rng.normal(size=(d, n_classes)) + 0.3 * rng.normal(size=(n, n_classes))).argmax(axis=1)
    y[:n_classes] = range(n_classes)
    return X, y


@given(
    n=st.integers(5, 80),
    d=st.integers(1, 120),
    n_classes=st.integers(2, 4),
    soft=st.booleans(),
    log_alphas=st.lists(st.floats(-2.5, 3), min_size=1, max_size=3),
    unscaled=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_the_gap_is_small_and_bounds_what_is_left(
    n, d, n_classes, soft, log_alphas, unscaled, seed
):
    X, y = table(n, d, n_classes, seed, density=0.1)
    if unscaled:
        X = sparse.hstack([X, np.random.default_rng(seed).normal(300, 50, (n, 1))], format="csr")
    alphas, Y = 10.0 ** np.array(log_alphas), np.eye(n_classes)[y]
    for alpha, (fit, objective, gap) in zip(
        alphas, minimise_sparse(X, y, alphas, soft), strict=True
    ):
        shortfall = (2 * Y - 1) * (Y - X @ fit.weights.T - fit.intercepts)
        loss = np.sum((shortfall.clip(min=0) if soft else shortfall) ** 2)
        assert objective == pytest.approx(loss + alpha * np.sum(fit.weights**2))
        optimum = LeastSquaresClassifier(alpha, soft).fit(X.toarray(), y).objective_
        assert fit.converged
        assert objective - optimum * (1 + 1e-9) <= gap <= 1e-6 * objective


@both_forms
@pytest.mark.parametrize(("n", "d"), [(40, 30), (300, 1000), (2000, 150)])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_matrix])
def test_fits_and_paths_agree_with_dense_ones(soft, n, d, kind):
    X, y = table(n, d)
    X, settings = kind(X.astype(np.float32)), [{"alpha": 0.1}, {"alpha": 1e5}, {"alpha": 3.0}]
    for point in LeastSquaresClassifier(soft=soft).path(X, y, X)(settings):
        model = LeastSquaresClassifier(soft=soft, **settings[point.position])
        expected = model.fit(X.toarray(), y).decision_function(X.toarray())
        assert_allclose(model.decision_function(X), expected, atol=1e-12)
        close = 0.01 * expected.std(axis=0).max()
        assert point.converged
        assert_allclose(point.decision, expected, atol=close)
        assert_allclose(model.fit(X, y).decision_function(X), expected, atol=close)
        assert_allclose(X @ model.coef_.T + model.intercept_, model.decision_function(X.toarray()))


@pytest.mark.parametrize(("n", "d"), [(300, 1000), (2000, 150)])
def test_no_penalty_gives_the_shortest_least_squares_weights(n, d):
    X, y = table(n, d)
    expected = Ridge(1e-10, solver="svd").fit(X.toarray(), np.eye(3)[y])
    assert_allclose(LeastSquaresClassifier(0.0).fit(X, y).coef_, expected.coef_, atol=1e-6)


@both_forms
@pytest.mark.parametrize("alpha", [0.0, 1.0])
def test_an_empty_table_gives_the_class_shares(soft, alpha):
    y = np.arange(600) % 4 == 0
    model = LeastSquaresClassifier(alpha, soft).fit(sparse.csr_array((600, 600)), y)
    assert_allclose(model.intercept_, [0.75, 0.25], atol=1e-3)
    assert not model.coef_.any()


@both_forms
def test_a_sparse_table_is_not_filled_in(soft):
    X, y = table(4000, 10_000, density=0.005)
    model = LeastSquaresClassifier(soft=soft).fit(X, y)
    assert peak_bytes(lambda: model.fit(X, y)) < X.data.nbytes + X.indices.nbytes


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_paper_solver_fills_the_table_in_or_refuses():
    X, y = table(300, 1000)
    model = LeastSquaresClassifier(soft=True, solver="paper")
    assert_allclose(model.fit(X, y).coef_, model.fit(X.toarray(), y).coef_)
    with pytest.raises(InputError, match='solver="exact"'):
        model.fit(sparse.csr_array((300, 4_000_000)), y)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_overflow_is_refused():
    X, y = table(300, 1000)
    with pytest.raises(InputError, match="overflow"):
        LeastSquaresClassifier().fit(X * 1e200, y)


def test_a_table_that_defeats_the_passes_is_solved_directly(monkeypatch):
    monkeypatch.setattr("lrbench.solvers.sparse_ridge._MOST_PASSES", 500)
    X, y = table(300, 1500, density=0.01)
    X = sparse.csr_array(X * np.logspace(-2, 3, 1500))
    assert not next(minimise_sparse(X, y, [1.0], soft=True)).fit.converged
    settings = [{"alpha": 1.0}, {"alpha": 1e9}, {"alpha": 0.5}]
    for point in LeastSquaresClassifier(soft=True).path(X, y, X)(settings):
        model = LeastSquaresClassifier(soft=True, **settings[point.position])
        expected = model.fit(X.toarray(), y).decision_function(X)
        assert point.converged
        assert_allclose(point.decision, expected, atol=1e-4)
        assert model.fit(X, y).converged_
        assert_allclose(model.decision_function(X), expected, atol=1e-4)
