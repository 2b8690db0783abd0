import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import maximum_flow

from lrbench.errors import InputError
from lrbench.solvers.mincut import build_network, route
from lrbench.structure import correlation
from lrbench.structure.correlation import correlation_graph
from tests.fused.reference import correlations, problem

FORMS = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


@FORMS
@pytest.mark.parametrize("d", [2, 30, 600])
def test_the_graph_is_that_of_the_full_correlation_matrix(form, d):
    X, _ = problem(d=d)
    X = np.maximum(X, 0) * np.where(np.arange(d) % 2, -1, 1)
    expected = correlations(X, 0.5).toarray()
    np.testing.assert_allclose(correlation_graph(form(X), 0.5).toarray(), expected, atol=1e-12)


@FORMS
@pytest.mark.parametrize("threshold", [0.05, 0.45, 0.7])
def test_the_screen_loses_no_edge(form, threshold):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2400)) * (rng.random((60, 2400)) < 0.3)
    X[:, 1500:1600] -= 2 * X[:, :100]
    X[:, 256:512] = 0.0
    # Correlated, though never non-zero in the same row.
    X[:, 7], X[:, 2000] = np.arange(60) % 2, 1 - np.arange(60) % 2
    with np.errstate(invalid="ignore"):
        expected = np.triu(np.abs(np.nan_to_num(np.corrcoef(X.T))), 1)
    expected[expected < threshold] = 0.0
    assert np.abs(correlation_graph(form(X), threshold) - expected).max() < 1e-12


@given(seed=st.integers(0, 10_000), n=st.integers(40, 400))
def test_single_precision_does_not_decide_an_edge(seed, n):
    X = np.random.default_rng(seed).normal(size=(n, 800))
    X[:, -1] = 2 * X[:, 0] + X[:, 1]
    rho = np.corrcoef(X[:, 0], X[:, -1])[0, 1]
    assert correlation_graph(X, rho - 1e-10)[0, 799] == pytest.approx(rho, abs=1e-14)
    assert correlation_graph(X, rho + 1e-10)[0, 799] == 0


@FORMS
def test_weights_count_as_repeated_rows(form):
    X, _ = problem()
    counts = np.arange(len(X)) % 3
    repeated = X.repeat(counts, axis=0)
    graph = correlation_graph(form(X), 0.7, counts)
    np.testing.assert_allclose(graph.toarray(), correlations(repeated).toarray())


@FORMS
def test_constants_have_no_edges_and_duplicates_always_have_one(form):
    x = problem()[0][:, 0]
    X = form(np.column_stack([x, 0 * x, 0 * x + 0.1, 0 * x + 0.1, -3 * x]))
    for threshold in 0.0, 1.0:
        assert np.argwhere(correlation_graph(X, threshold).toarray()).tolist() == [[0, 4]]


def test_too_many_edges_are_refused(monkeypatch):
    monkeypatch.setattr(correlation, "EDGES", correlation.EDGES._replace(most=10))
    with pytest.raises(InputError, match="Raise the correlation threshold"):
        correlation_graph(problem()[0], 0.1)


@given(
    seed=st.integers(0, 10_000),
    size=st.integers(1, 60),
    density=st.sampled_from([0.05, 0.15, 0.8]),
    direction=st.sampled_from([1.0, -1.0]),
)
def test_the_flow_is_maximal_and_the_cut_minimal(seed, size, density, direction):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.integers(1, 5, (size, size)) * (rng.random((size, size)) < density), 1)
    supply = rng.integers(-12, 13, size)
    capacity = np.pad(upper + upper.T, (0, 2))
    capacity[size, :size], capacity[:size, size + 1] = supply.clip(0), (-supply).clip(0)
    most = maximum_flow(sparse.csr_array(capacity.astype(np.int32)), size, size + 1).flow_value

    edges = sparse.csr_array(upper)
    network = build_network(edges.indptr, edges.indices, edges.data)
    flow, excess = np.zeros(len(network.head)), supply.astype(float)
    height, queue, listed = np.full((3, size), -1)
    count = route(network, 1.0, flow, direction, excess, np.arange(size), height, queue, listed)

    assert (np.abs(flow) <= network.weight).all()
    inflow = np.bincount(network.head, direction * flow, size)
    np.testing.assert_array_equal(excess, supply + inflow)
    assert supply.clip(0).sum() - excess.clip(0).sum() == most
    source_side = np.isin(np.arange(size + 2), [*listed[:count], size])
    assert capacity[source_side][:, ~source_side].sum() == most
