"""The exact fused-lasso solver against cvxpy with Clarabel, on microarrays and on every shape."""

import warnings
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse
from sklearn.preprocessing import scale

from benchmarks.rivals import SHAPES, rows, timed
from benchmarks.timing import best_time, duration, print_header, print_row
from lrbench import FusedLogisticRegression, Grid
from lrbench.data import load

SETS = ("colon", "dlbcl", "prostate_tumor", "prostate")
PAPER = (1.6, 0.1)
PENALTIES = (PAPER, (0.2, 0.02), (0.5, 0.5))
# With its defaults, Clarabel gives up on a whole genome's graph far from the optimum.
PATIENCE = {"min_switch_step_length": 1e-3, "min_terminate_step_length": 1e-7}


def genes(name: str, keep: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Standardised rows: all of them, or 70% with the `keep` genes nearest to the label."""
    data = load(name)
    X, y = scale(data.X.astype(float)), data.y
    if keep is None:
        return np.ascontiguousarray(X), y
    columns = np.sort(np.argsort(-np.abs(X.T @ (y - y.mean())))[:keep])
    rows = np.random.default_rng(0).permutation(len(y))[: round(0.7 * len(y))]
    return X[np.ix_(rows, columns)], y[rows]


def clarabel(X: np.ndarray, y: np.ndarray, graph: sparse.coo_array, lambdas: tuple) -> float:
    """The optimal objective. Unlike lrbench, it is handed the graph ready made."""
    identity = sparse.eye_array(X.shape[1], format="csr")
    differences = sparse.diags_array(graph.data) @ (identity[graph.row] - identity[graph.col])
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = cp.sum(cp.logistic(cp.multiply(1 - 2 * y, X @ w + b)))
    objective = loss + lambdas[0] * cp.norm1(w) + lambdas[1] * cp.norm1(differences @ w)
    problem = cp.Problem(cp.Minimize(objective))
    problem.solve("CLARABEL", tol_gap_rel=1e-6, max_threads=1, **PATIENCE)
    return objective.value


def compare(name: str, keep: int | None, lambdas: tuple[float, float]) -> None:
    X, y = genes(name, keep)
    ours, model = best_time(partial(FusedLogisticRegression(*lambdas).fit, X, y), budget=0.2)
    solve = partial(clarabel, X, y, model.adjacency(X).tocoo(), lambdas)
    cells = name, f"{X.shape[1]:,}", f"{model.n_edges_:,}", lambdas, duration(ours)
    try:
        theirs, objective = best_time(solve, budget=0.2, warm_up=False)
    except cp.SolverError:
        print_row(*cells, "fails", "", "")
    else:
        excess = f"{model.objective_ / objective - 1:+.0e}"
        print_row(*cells, duration(theirs), f"{theirs / ours:.0f}×", excess)


def large_fit(name: str, model: FusedLogisticRegression, X: Any, y: np.ndarray, peer: bool) -> None:
    seconds, memory = timed(model, X, y)
    assert model.converged_
    size = "{:,} × {:,}".format(*X.shape), f"{model.n_edges_:,}"
    gap, versus = f"{model.dual_gap_ / model.objective_:.0e}", ["", ""]
    if peer:
        lambdas = model.lambda1, model.lambda2
        solve = partial(clarabel, X, y, model.adjacency(X).tocoo(), lambdas)
        theirs, objective = best_time(solve, budget=0.2, warm_up=False)
        assert model.objective_ <= objective * (1 + 1e-6)
        versus = [duration(theirs), f"{theirs / seconds:.0f}×"]
    print_row(name, *size, duration(seconds), memory, gap, *versus)


def shaped_fit(name: str, tenth: bool) -> None:
    """Sparse features form a chain and a volume's a grid; the others are joined by correlation."""
    X, y = rows(name, tenth)
    d = X.shape[1]
    graph = {"Sparse": Grid((d,)), "Volume": Grid((50, 50, max(d // 2500, 1)))}.get(name)
    lambda1 = 0.1 * FusedLogisticRegression(lambda2=0).lambda_max(X, y)
    FusedLogisticRegression(graph=Grid((10,))).fit(X[:50, :10].copy(), y[:50])  # compiles
    model = FusedLogisticRegression(lambda1, lambda1 / 4, graph=graph)
    large_fit(name, model, X, y, peer=name == "Tiny" or (tenth and name == "Wide"))


def main() -> None:
    warnings.filterwarnings("ignore", "Solution may be inaccurate")
    print_header(
        "Fused lasso, one fit (lrbench's time includes building the graph)",
        [
            "Data",
            "Genes",
            "Edges",
            "λ₁, λ₂",
            "lrbench",
            "Clarabel",
            "Speed-up",
            "Objective vs peer",
        ],
    )
    for name in SETS:
        for lambdas in PENALTIES:
            compare(name, 200, lambdas)
    compare("dlbcl", None, PAPER)
    compare("colon", None, PAPER)
    columns = ["Data", "Size", "Edges", "lrbench", "Memory / X", "Relative duality gap"]
    print_header(
        "Fused lasso on every gene, and on every shape", [*columns, "Clarabel", "Speed-up"]
    )
    for name in SETS:
        large_fit(name, FusedLogisticRegression(*PAPER), *genes(name), peer=False)
    for name in SHAPES:
        for tenth in [False] if name == "Tiny" else [True, False]:
            shaped_fit(name, tenth)
    print("\nClarabel is given only the shapes that it finishes in a few seconds.")


if __name__ == "__main__":
    main()
