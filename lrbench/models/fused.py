"""Logistic regression with the generalised fused lasso penalty (GFLASSO-LR)."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cache
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from lrbench.errors import InputError
from lrbench.models.logistic import Fitter, PenalizedLogisticRegression
from lrbench.models.path import Setting
from lrbench.models.validation import check_choice, check_number
from lrbench.solvers.fused import FusedSolver
from lrbench.solvers.fused_groups import group_labels
from lrbench.solvers.lasso import LassoSolver
from lrbench.solvers.loss import LogisticLoss
from lrbench.solvers.mincut import Network, build_network
from lrbench.solvers.newton import Solution
from lrbench.solvers.subgradient import descend
from lrbench.structure.correlation import correlation_graph
from lrbench.structure.layout import neighbour_graph

_MAX_ITER = {"exact": 500, "paper": 10_000}


class _Fit(Solution):
    """A solution, with what the fitted attributes need besides."""

    # The graph in which equal weights count as fused.
    network: Network | None = None
    n_edges = 0
    trace: np.ndarray | None = None


# From a one-vs-rest problem's position, its l1 and λ₂.
_Solve = Callable[[int, np.ndarray, float], _Fit]


class FusedLogisticRegression(PenalizedLogisticRegression):
    """Minimises Σᵢ loglossᵢ + lambda1·‖w‖₁ + lambda2·Σ_edges weight·|w_k − w_l|, on X as given.

    The loss is a sum over rows, so a penalty means less as rows are added.

    Parameters
    ----------
    lambda1, lambda2 : float
        Strengths of the sparse and the fusing penalty. lambda2=0 is the lasso, and needs no graph.
    threshold : float
        The paper's r₀: the least |ρ| that joins two features when `graph` is None.
    graph : None, sparse adjacency matrix of shape (d, d), or Grid
        None joins features by their Pearson correlation on the training rows, with weight |ρ|.
        A Grid joins nearest neighbours: the classic fused lasso on a chain, TV-L1 on an image.
    solver : "exact" or "paper"
        "exact" stops on a certificate of optimality, with exact zeros and ties. "paper" is the
        subgradient method of the paper's Algorithm 1, which has neither and never stops early.
    fit_intercept, penalize_intercept : bool
        A penalised intercept enters ‖w‖₁, as in the paper.
    penalty_factor : array of shape (d,), optional
        Multiplies each feature's lambda1, and each edge by √(factor_k·factor_l). 0 makes the
        feature an unpenalised covariate, outside the graph.
    class_weight : dict or "balanced", optional
    tol : float
        The relative gap at which "exact" stops.
    max_iter : int, optional
        The most Newton steps for "exact" (500); the number of iterates for "paper" (10,000).
    gamma, step_rule : float, and "normalized" or "plain"
        The k-th step of "paper" is k^−gamma, divided by max(1, ‖subgradient‖) if "normalized".
    selection_threshold : float
        "paper" counts a feature as selected when its |weight| is above this.
    random_state : int, RandomState or None
        Seeds the start of "paper", which is uniform on (0, 1).

    Attributes
    ----------
    coef_ : array of shape (1, d), or (classes, d) for more than two
    intercept_ : array of shape (1,) or (classes,)
    selected_ : boolean array of shape (d,)
    groups_ : integer array, shaped as `coef_`
        In each row, connected features with equal non-zero weights share a label, counted from 0.
        Features that are not selected have -1.
    n_edges_ : int
    objective_ : float
    dual_gap_ : float
        How far `objective_` may lie above the optimum. Weights without an L1 penalty contribute
        their KKT residual. NaN for solver="paper".
    objective_trace_ : array of shape (max_iter,), or None for solver="exact"
    converged_ : bool
    n_iter_ : int

    References
    ----------
    GFLASSO-LR, Computers 13(4), 93, 2024, doi:10.3390/computers13040093.
    """

    _path_parameters = ("lambda1", "lambda2")

    def __init__(
        self,
        lambda1: float = 1.6,
        lambda2: float = 0.1,
        threshold: float = 0.7,
        graph: Any = None,
        solver: str = "exact",
        *,
        fit_intercept: bool = True,
        penalize_intercept: bool = False,
        penalty_factor: Any = None,
        class_weight: Any = None,
        tol: float = 1e-6,
        max_iter: int | None = None,
        gamma: float = 0.65,
        step_rule: str = "normalized",
        selection_threshold: float = 0.01,
        random_state: Any = 0,
    ) -> None:
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.threshold = threshold
        self.graph = graph
        self.solver = solver
        self.fit_intercept = fit_intercept
        self.penalize_intercept = penalize_intercept
        self.penalty_factor = penalty_factor
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.gamma = gamma
        self.step_rule = step_rule
        self.selection_threshold = selection_threshold
        self.random_state = random_state

    def lambda_max(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The least lambda1 at which every penalised weight is zero at the optimum."""
        model = copy(self)
        X, y = model._check_training_rows(X, y)
        losses = model._losses(y, sample_weight)[1]
        factors = self._penalty_factors(X.shape[1])
        intercept = bool(self.fit_intercept), bool(self.penalize_intercept)
        if lambda2 := check_number("lambda2", self.lambda2):
            fused = FusedSolver(X, self._network(X, losses), *intercept)
            return max(fused.lambda_max(loss, factors, lambda2) for loss in losses)
        lasso = LassoSolver(X, *intercept)
        return max(lasso.lambda_max(loss, factors) for loss in losses)

    def adjacency(self, X: Any, sample_weight: np.ndarray | None = None) -> Any:
        """The graph that a fit on X uses, as a sparse matrix whose upper triangle has each edge."""
        if self.graph is None:
            graph = correlation_graph(X, self._check_threshold(), sample_weight)
        else:
            graph = neighbour_graph(self.graph, X.shape[1])
        if self.penalty_factor is not None:
            roots = np.sqrt(self._penalty_factors(X.shape[1]))
            graph.data = (
                graph.data * roots[:-1].repeat(np.diff(graph.indptr)) * roots[graph.indices]
            )
        return graph

    def _network(self, X: Any, losses: Sequence[LogisticLoss]) -> Network:
        graph = self.adjacency(X, losses[0].weight)
        # One more node, without edges, is the intercept.
        return build_network(np.append(graph.indptr, graph.nnz), graph.indices, graph.data)

    def _check_threshold(self) -> float:
        if check_number("threshold", self.threshold) > 1:
            raise InputError(f"threshold is {self.threshold}; a correlation must be from 0 to 1.")
        return float(self.threshold)

    def _check_parameters(self) -> None:
        self._check_options()
        self._check_threshold()
        check_choice("solver", self.solver, tuple(_MAX_ITER))
        check_choice("step_rule", self.step_rule, ("normalized", "plain"))
        check_number("tol", self.tol, positive=True)
        for name in ("lambda1", "lambda2", "gamma", "selection_threshold"):
            check_number(name, getattr(self, name))
        if self.max_iter is not None:
            check_number("max_iter", self.max_iter, positive=True, whole=True)

    def _takes_raw_rows(self) -> bool:
        return self.solver == "exact" and self.lambda2 == 0

    def _fitter(self, X: Any, losses: Sequence[LogisticLoss]) -> Fitter:
        self._check_parameters()
        max_iter = int(self.max_iter or _MAX_ITER[self.solver])
        factors = self._penalty_factors(X.shape[1])
        network = cache(lambda: self._network(X, losses))
        prepare = self._paper_solver if self.solver == "paper" else self._exact_solver
        solve = prepare(X, losses, network, max_iter)

        def fit_settings(settings: Sequence[Setting]) -> Iterator[tuple[int, Sequence[Solution]]]:
            lambdas = [
                [check_number(name, setting[name]) for name in self._path_parameters]
                for setting in settings
            ]
            for position in sorted(range(len(lambdas)), key=lambda k: lambdas[k][::-1])[::-1]:
                lambda1, lambda2 = lambdas[position]
                yield position, [solve(k, lambda1 * factors, lambda2) for k in range(len(losses))]

        return fit_settings

    def _exact_solver(
        self, X: Any, losses: Sequence[LogisticLoss], network: Callable[[], Network], max_iter: int
    ) -> _Solve:
        tol = float(self.tol)
        intercept = bool(self.fit_intercept), bool(self.penalize_intercept)
        lasso = cache(lambda: LassoSolver(X, *intercept))
        fused = cache(lambda: FusedSolver(X, network(), *intercept))
        starts: list[np.ndarray | None] = [None] * len(losses)

        def solve(k: int, l1: np.ndarray, lambda2: float) -> _Fit:
            if lambda2 and len(network().head):
                fit = _Fit(*fused().solve(losses[k], l1, lambda2, starts[k], tol, max_iter))
                fit.network, fit.n_edges = network(), len(network().head) // 2
            else:
                fit = _Fit(*lasso().solve(losses[k], l1, starts[k], tol, max_iter))
            # Weights that ran off towards infinity are no place to start from.
            starts[k] = fit.w if fit.converged else None
            return fit

        return solve

    def _paper_solver(
        self, X: Any, losses: Sequence[LogisticLoss], network: Callable[[], Network], max_iter: int
    ) -> _Solve:
        steps = np.arange(2.0, max_iter + 1) ** -float(self.gamma)
        normalize, fit_intercept = self.step_rule == "normalized", bool(self.fit_intercept)
        starts = check_random_state(self.random_state).rand(len(losses), X.shape[1] + 1)
        starts[:, -1] *= fit_intercept
        no_edges = build_network(np.zeros(X.shape[1] + 2), np.zeros(0), np.zeros(0))

        def solve(k: int, l1: np.ndarray, lambda2: float) -> _Fit:
            graph = network() if lambda2 else no_edges
            w, trace = descend(
                X, losses[k], graph, l1, lambda2, starts[k], steps, normalize, fit_intercept
            )
            fit = _Fit(w, np.nanmin(trace), max_iter, converged=False)
            fit.n_edges, fit.trace = len(graph.head) // 2, trace
            return fit

        return solve

    def _store(self, solutions: Sequence[Any]) -> None:
        super()._store(solutions)
        is_paper = self.solver == "paper"
        counted = np.abs(self.coef_) > (self.selection_threshold if is_paper else 0.0)
        self.selected_ = counted.any(axis=0)
        if solutions[0].network is None:
            self.groups_ = np.where(counted, counted.cumsum(axis=1) - 1, -1)
        else:
            self.groups_ = np.array([group_labels(fit.network, fit.w[:-1]) for fit in solutions])
        self.n_edges_ = solutions[0].n_edges
        self.objective_trace_ = sum(fit.trace for fit in solutions) if is_paper else None
