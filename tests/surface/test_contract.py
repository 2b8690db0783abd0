"""What every model of the family promises: scikit-learn's contract, paths, and clear refusals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils.estimator_checks import parametrize_with_checks

from lrbench.errors import InputError
from lrbench.models.surface_entries import ENTRIES

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def build(name, **params):
    return ENTRIES[name].estimator(**{**ENTRIES[name].params, **params})


OWN = [name for name in ENTRIES if name != "lda"]
every_model = pytest.mark.parametrize("name", OWN)


@parametrize_with_checks([*map(build, OWN), build("sqslsr", solver="paper")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("name", "params"),
    [(name, {"tol": 1e-8} if "C" in ENTRIES[name].tuned[0] else {}) for name in OWN]
    + [(name, {"solver": "paper"}) for name in ("dlsr", "sqslsr", "wcsdlsr")],
)
@pytest.mark.parametrize(("n", "d", "n_classes"), [(50, 3, 3), (21, 30, 2)])
def test_path_agrees_with_cold_fits(blobs, name, params, n, d, n_classes):
    X, y, new = blobs(n, d, n_classes)
    model = build(name, **params)
    grid = list(ParameterGrid(dict(ENTRIES[name].default_search(model, X, y))))
    settings = [grid[i] for i in np.random.default_rng(0).permutation(len(grid))]
    path = model.path(X, y, new)
    points = sorted(path(settings), key=lambda point: point.position)

    assert [point.position for point in points] == list(range(len(settings)))
    assert not hasattr(model, "classes_")
    for setting, point in zip(settings[:5], points, strict=False):
        cold = clone(model).set_params(**setting).fit(X, y)
        tolerance = 1e-3 if "tol" in params else 1e-7  # LIBSVM's kernel is single precision
        assert point.converged == cold.converged_
        for decision in (point.decision, next(path([setting])).decision):
            assert_allclose(decision, cold.decision_function(new), atol=tolerance, rtol=tolerance)


def test_a_setting_may_override_any_parameter(blobs):
    X, y, new = blobs()
    settings = [{"soft": True}, {}, {"soft": True, "solver": "paper", "alpha": 0.1}]
    path = build("hqslsr").path(X, y, new)
    for point in path(settings):
        cold = build("hqslsr", **settings[point.position]).fit(X, y)
        assert_allclose(point.decision, cold.decision_function(new))
    with pytest.raises(InputError, match="Did you mean alpha"):
        list(path([{"alhpa": 1}]))


def test_path_stays_accurate_on_unscaled_features(blobs):
    X, y, new = blobs()
    X, new = X * [1e4, 1, 1e-2], new * [1e4, 1, 1e-2]
    settings = [{"alpha": 2.0**power} for power in range(-8, 9)]
    for point in build("hqslsr").path(X, y, new)(settings):
        cold = build("hqslsr", **settings[point.position]).fit(X, y)
        assert_allclose(point.decision, cold.decision_function(new), atol=1e-8)


@every_model
def test_degenerate_training_sets(blobs, name):
    assert list(build(name).fit([[-1.0], [1.0]], ["a", "b"]).classes_) == ["a", "b"]
    X, y, new = blobs()
    y[0] = 3
    for rows in (X, X.astype(np.float32), np.ones_like(X)):
        decision = build(name).fit(rows, y).decision_function(new)
        assert decision.shape == (len(new), 4)
        assert np.isfinite(decision).all()


@every_model
def test_a_fitted_model_does_not_share_the_training_array(blobs, name):
    X, y, new = blobs(12, 20)
    model = build(name).fit(X, y)
    before = model.decision_function(new)
    X[:] = 0
    assert_allclose(model.decision_function(new), before)


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("lsr", {"alpha": -1}, "alpha is -1"),
        ("hqslsr", {"soft": "yes"}, "soft is 'yes'"),
        ("sqslsr", {"solver": "papr"}, "Did you mean paper"),
        ("svm-r", {"gamma": 0}, "gamma is 0"),
        ("krr-r", {"kernel": "linear"}, "Valid: rbf, poly"),
        ("reg-lsdwptsvm", {"C": np.nan}, "C is nan"),
    ],
)
def test_bad_parameters_are_refused(blobs, name, params, message):
    with pytest.raises(InputError, match=message):
        build(name, **params).fit(*blobs()[:2])


@pytest.mark.parametrize(
    ("name", "d"), [("hqslsr", 180), ("krr-r", 1), ("svm-r", 1), ("reg-lsdwptsvm", 1)]
)
def test_a_matrix_past_the_limit_is_refused(name, d):
    with pytest.raises(InputError, match="15,001; the limit is 15,000"):
        build(name).fit(np.zeros((15_001, d)), np.arange(15_001) % 2)


@pytest.mark.parametrize("solver", ["exact", "paper"])
def test_a_lift_past_the_limit_is_refused_before_any_sums(monkeypatch, solver):
    monkeypatch.delattr("lrbench.solvers.ridge.Ridge._sums")
    with pytest.raises(InputError, match="1,043,200,000; the limit"):
        build("sqslsr", solver=solver).fit(np.zeros((80_000, 160), "f4"), np.arange(80_000) % 2)


@pytest.mark.parametrize("name", [name for name in OWN if name not in ("lsr", "dlsr")])
def test_sparse_rows_are_refused_with_what_to_do(blobs, name):
    X, y, _ = blobs()
    with pytest.raises(InputError, match="toarray"):
        build(name).fit(sparse.csr_array(X), y)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_overflow_is_refused(blobs):
    X, y, _ = blobs()
    with pytest.raises(InputError, match="overflow"):
        build("hqslsr").fit(X * 1e100, y)
