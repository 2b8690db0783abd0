"""What a user would run in place of each rival model. Every peer must reach the model's answer."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC

from benchmarks.timing import best_time
from lrbench.solvers.lasso import LassoSolver
from lrbench.solvers.loss import LogisticLoss

# From a fitted model and its training rows: the peer's time and name.
Peer = Callable[[Any, Any, np.ndarray], tuple[float, str]]

clock = partial(best_time, budget=0.02, warm_up=False)


class Stages:
    """Adds up the time of weighted lassos, each by the faster of skglm and liblinear.

    Each is timed at the loosest tolerance that reaches the optimum to 10⁻⁶, on the columns that
    may enter, ordered as it prefers. The optimum comes from lrbench, off the clock.
    """

    def __init__(self, X: Any, y: np.ndarray) -> None:
        self.X, self.signs, self.seconds, self.names = X, 2.0 * y - 1, 0.0, set()
        self._solver, self._loss = LassoSolver(X), LogisticLoss(self.signs, np.ones(len(y)))

    def time(self, call: Callable[[], Any]) -> Any:
        seconds, result = clock(call)
        self.seconds += seconds
        return result

    def penalties(self, ratio: float, scores: np.ndarray) -> np.ndarray:
        factors = 1 / np.maximum(scores / scores.max(), 1e-100)
        allowed = np.flatnonzero(scores)
        X = self.X if scores.all() else self.X[:, allowed]
        residual = ((self.signs - self.signs.mean()) / 2).astype(X.dtype)
        return ratio * self.time(lambda: np.abs(residual @ X / factors[allowed]).max()) * factors

    def lasso(self, l1: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        self.optimum = self._solver.solve(self._loss, np.append(l1, 0.0), None, 1e-9, 500)
        allowed = np.flatnonzero(l1 < 1e50)
        X, l1 = self.X if len(allowed) == len(l1) else self.X[:, allowed], l1[allowed]
        best, name = np.inf, ""
        for peer in [_skglm, _liblinear] if l1.all() else [_skglm]:
            solve = peer(X, self.signs, l1, start)
            for tol in 10.0 ** -np.arange(2, 11):
                seconds, w = clock(partial(solve, tol))
                loss = np.logaddexp(0, -self.signs * (X @ w[:-1] + w[-1])).sum()
                if seconds > best:
                    break
                if loss + l1 @ np.abs(w[:-1]) <= self.optimum.objective * (1 + 1e-6):
                    best, name = seconds, peer.__name__[1:]
                    break
        self.seconds += best
        self.names.add(name)
        return self.optimum.w

    def result(self, model: Any) -> tuple[float, str]:
        np.testing.assert_allclose(self.optimum.objective, model.objective_, rtol=1e-3)
        return self.seconds, " and ".join(sorted(self.names))


def _skglm(X: Any, signs: np.ndarray, l1: np.ndarray, start: Any) -> Callable[[float], np.ndarray]:
    from skglm.datafits import Logistic
    from skglm.penalties import WeightedL1
    from skglm.solvers import ProxNewton

    # Its own intercept fails beside WeightedL1, so it gets an unpenalised column.
    # Its solver takes only double precision.
    ones = np.ones((len(signs), 1))
    if sparse.issparse(X):
        X = sparse.csc_matrix(sparse.hstack([X, ones]))
    else:
        X = np.asfortranarray(np.hstack([X, ones]))
    penalty = WeightedL1(1 / len(signs), np.append(l1, 0.0))
    w = np.zeros(X.shape[1]) if start is None else start
    z = X @ w

    def solve(tol: float, max_iter: int = 100) -> np.ndarray:
        solver = ProxNewton(tol=tol, max_iter=max_iter, fit_intercept=False)
        return solver.solve(X, signs, Logistic(), penalty, w.copy(), z.copy())[0]

    solve(1e-9, max_iter=1)  # compiles
    return solve


def _liblinear(X: Any, signs: np.ndarray, l1: np.ndarray, _: Any) -> Callable[[float], np.ndarray]:
    scale = l1.min() / l1
    X = X @ sparse.diags_array(scale) if sparse.issparse(X) else X * scale

    def solve(tol: float) -> np.ndarray:
        # liblinear penalises the intercept, less the more it is scaled.
        options = {"solver": "liblinear", "intercept_scaling": 1e3, "random_state": 0}
        model = LogisticRegression(C=1 / l1.min(), l1_ratio=1, tol=tol, **options).fit(X, signs)
        return np.append(model.coef_[0] * scale, model.intercept_)

    return solve


def lasso(model: Any, X: Any, y: np.ndarray) -> tuple[float, str]:
    stages = Stages(X, y)
    stages.lasso(np.full(X.shape[1], model.lambda1))
    return stages.result(model)


def adaptive_lasso(model: Any, X: Any, y: np.ndarray) -> tuple[float, str]:
    stages = Stages(X, y)
    if model.first_stage == "lasso":
        scores = stages.lasso(stages.penalties(model.lambda_initial, np.ones(X.shape[1])))[:-1]
    elif model.first_stage == "mahalanobis":
        scores = stages.time(partial(_class_distances, X, y))
    else:
        scores = stages.time(partial(_correlation_fit, X, stages.signs, model.lambda_initial))
    stages.lasso(stages.penalties(model.lambda_ratio, np.abs(scores).astype(float)))
    return stages.result(model)


def _class_distances(X: Any, y: np.ndarray) -> np.ndarray:
    shares = np.bincount(y) / len(y)
    means = (np.eye(2)[y] / np.bincount(y)).T.astype(X.dtype) @ X
    squares = (X * X).sum(axis=0) if sparse.issparse(X) else np.einsum("ij,ij->j", X, X)
    return (means[1] - means[0]) ** 2 / np.maximum(squares / len(y) - shares @ means**2, 1e-30)


def _correlation_fit(X: np.ndarray, signs: np.ndarray, strength: float) -> np.ndarray:
    """By L-BFGS."""
    X = X.astype(float, copy=False)
    S = np.corrcoef(X.T).clip(-0.999, 0.999)
    inverse = 1 / (1 - S * S)
    np.fill_diagonal(inverse, 0)
    S *= -inverse
    np.fill_diagonal(S, inverse.sum(axis=1))
    strength /= S.diagonal().mean()

    def objective(w: np.ndarray) -> tuple[float, np.ndarray]:
        margins, pull = signs * (X @ w[:-1] + w[-1]), strength * (S @ w[:-1])
        slope = -signs * special.expit(-margins) / len(X)
        value = np.logaddexp(0, -margins).mean() + w[:-1] @ pull / 2
        return value, np.append(slope @ X + pull, slope.sum())

    start = np.zeros(X.shape[1] + 1)
    return optimize.minimize(objective, start, jac=True, method="L-BFGS-B", tol=1e-8).x[:-1]


def scad(model: Any, X: Any, y: np.ndarray) -> tuple[float, str]:
    """At the one λ, warm-started. lrbench also fits each stronger λ, to look for saturation."""
    stages = Stages(X, y)
    l1 = strengths = stages.penalties(model.lambda_ratio, np.ones(X.shape[1]))
    w = stages.lasso(l1)
    for _ in range(model.n_reweightings):
        slopes = (model.a * strengths - len(y) * np.abs(w[:-1])) / (model.a - 1)
        l1, before = slopes.clip(0, strengths), l1
        if not np.array_equal(l1, before):
            w = stages.lasso(l1, w)
    return stages.result(model)


def blasso(model: Any, X: np.ndarray, y: np.ndarray) -> tuple[float, str]:
    """The same sweeps. A chain this short has no answer to compare."""

    def sample() -> np.ndarray:
        rng, signs = np.random.default_rng(0), 2.0 * y - 1
        design = np.column_stack([X, np.ones(len(X))])
        n, size = design.shape
        beta, total, scales, sd, rate = *np.zeros((2, size)), np.ones(n), np.ones(size), 1.0
        sd[-1] = 10.0
        for _ in range(model.n_sweeps):
            eta, spread = design @ beta, np.sqrt(8 * scales)
            tail = special.ndtr(signs * eta / spread) * rng.random(n)
            errors = -signs * spread * special.ndtri(tail)
            scales = 1 / rng.wald(4 / np.abs(errors), 2.0)
            precision = 1 / np.sqrt(8 * scales)
            target = (eta + errors) * precision - rng.standard_normal(n)
            prior = rng.standard_normal(size)
            if n < size:
                A = design * sd
                H = A @ A.T + np.diag(8 * scales)
                beta = sd * (prior + _solve_definite(H, target / precision - A @ prior) @ A)
            else:
                A = design * precision[:, None]
                beta = _solve_definite(A.T @ A + np.diag(sd**-2), target @ A + prior / sd)
            variances = 1 / rng.wald(rate / np.abs(beta[:-1]), rate**2)
            sd[:-1] = np.sqrt(variances)
            rate = np.sqrt(rng.gamma(size - 0.9) / (0.1 + variances.sum() / 2))
            total += beta
        return total

    seconds, total = clock(sample)
    assert np.isfinite(total).all()
    return seconds, "NumPy"


def _solve_definite(H: np.ndarray, b: np.ndarray) -> np.ndarray:
    factor = linalg.cho_factor(H.T, lower=True, overwrite_a=True, check_finite=False)
    return linalg.cho_solve(factor, b, check_finite=False)


def svm(model: Any, X: np.ndarray, y: np.ndarray) -> tuple[float, str]:
    """SVC at the same tolerance, on a kernel matrix from BLAS; past its size, LinearSVC."""
    classes = np.unique(y)
    if len(X) > 10_000:
        peer = LinearSVC(C=model.C, loss="hinge", tol=0.1, random_state=0)
        return clock(partial(peer.fit, X, y))[0], "LinearSVC, stopped short"

    def fit() -> tuple[np.ndarray, list[SVC]]:
        if model.kernel == "rbf":
            K = rbf_kernel(X, gamma=model.gamma).astype(float, copy=False)
        else:
            features = X if model.kernel == "linear" else _surface_features(X)
            K = (features @ features.T).astype(float, copy=False)
        return K, [SVC(C=model.C, kernel="precomputed").fit(K, y == k) for k in classes]

    seconds, (K, machines) = clock(fit)
    theirs = np.column_stack([machine.decision_function(K[:100]) for machine in machines])
    np.testing.assert_allclose(model.decision_function(X[:100]), theirs, atol=0.05)
    return seconds, "SVC"


def _surface_features(X: np.ndarray) -> np.ndarray:
    """Quadratic features on X's principal axes, where QSSVM's penalty is diagonal."""
    left, singular, _ = np.linalg.svd(X - X.mean(axis=0, dtype=float), full_matrices=False)
    kept = singular > 1e-10 * singular[0]
    Z, scatter = (left * singular)[:, kept], singular[kept] ** 2
    j, k = np.triu_indices(len(scatter))
    scale = np.where(j == k, 8 * scatter[j], 2 * (scatter[j] + scatter[k])) ** -0.5
    return np.hstack([Z[:, j] * Z[:, k] * scale, Z / np.sqrt(2 * len(X))])


def lrdlsr(model: Any, X: np.ndarray, y: np.ndarray) -> tuple[float, str]:
    """The authors' iteration, with the ridge system inverted once on its smaller side."""

    def fit() -> np.ndarray:
        A, (n, d), Y = X.astype(float, copy=False), X.shape, np.eye(y.max() + 1)[y]
        gram = A @ A.T if n < d else A.T @ A
        inverse = linalg.inv(gram + model.alpha * np.eye(len(gram)), assume_a="pos")
        classes, signs = [np.flatnonzero(column) for column in Y.T], 2 * Y - 1
        P, dragged, fitted, multiplier, mu = Y.copy(), Y + signs, 0 * Y, 0 * Y, 1e-5
        while True:
            T = fitted + model.fidelity * dragged + mu * P - multiplier
            T /= 1 + model.fidelity + model.lambda_target + mu
            moved = T + multiplier / mu
            for members in classes:
                U, sigma, Vt = np.linalg.svd(moved[members], full_matrices=False)
                P[members] = U * np.maximum(sigma - model.lambda_rank / mu, 0) @ Vt
            if np.abs(T - P).max() < 1e-6:
                return T.T @ inverse @ A if n < d else T.T @ A @ inverse
            fitted = T - model.alpha * (inverse @ T) if n < d else A @ (T.T @ A @ inverse).T
            dragged = Y + signs * np.maximum(signs * (T - Y), 0)
            multiplier += mu * (T - P)
            mu *= 1.1

    seconds, weights = clock(fit)
    np.testing.assert_allclose(model.coef_, weights, atol=1e-8)
    return seconds, "NumPy"


def double_well(model: Any, X: np.ndarray, y: np.ndarray) -> tuple[float, str]:
    """Each class's kernel system, bordered by its unpenalised affine part."""

    def fit() -> np.ndarray:
        low = X.min(axis=0).astype(float)
        A = (X - low) / (X.max(axis=0) - low)
        affine, targets = np.column_stack([A, np.ones(len(A))]), np.eye(y.max() + 1)[y] - 1
        if len(A) <= affine.shape[1]:  # the affine part fits every row
            return _solve_definite(affine @ affine.T, targets).T @ affine
        squares = A * A
        fourths = squares * squares
        p1, p2, p4 = A @ A.T, squares @ squares.T, fourths @ fourths.T
        quadratic = p1**2 / 2 - p2 / 4
        K = (quadratic + p1 + 1) ** 2 / 2 - (p2**2 / 2 - 7 / 16 * p4 + p2 + 1) / 4 + quadratic
        system = np.block([[K, affine], [affine.T, np.zeros((affine.shape[1],) * 2)]])
        surfaces, diagonal = [], np.diag_indices(len(A))
        for target in targets.T:
            system[diagonal] = K.diagonal() + model.alpha / np.where(target, model.C, 1)
            surfaces.append(np.linalg.solve(system, np.pad(target, (0, affine.shape[1]))))
        return np.array(surfaces)[:, len(A) :]

    seconds, affine = clock(fit)
    np.testing.assert_allclose(model._affine, affine, atol=1e-4 * np.abs(affine).max())
    return seconds, "NumPy"


PEERS: dict[str, Peer] = {
    "lasso-lr": lasso,
    **dict.fromkeys(["alasso", "mahalanobis-alasso", "cbplr"], adaptive_lasso),
    "scad": scad,
    "blasso": blasso,
    **dict.fromkeys(["svm-l", "svm-r", "qssvm"], svm),
    "lrdlsr": lrdlsr,
    "reg-lsdwptsvm": double_well,
}
