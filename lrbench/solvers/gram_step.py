"""Proximal Newton steps with an explicit Hessian, for working sets of moderate size."""

import numpy as np

from lrbench.solvers import lasso_qp
from lrbench.solvers.jit import kernel
from lrbench.solvers.newton import Point
from lrbench.solvers.quadratic_form import QuadraticForm
from lrbench.solvers.weighted_gram import damp, is_cheap
from lrbench.solvers.working_set import WorkingSet


class GramStep:
    """Keeps the Hessian and its factor between steps and between fits, while they still serve.

    An inexact Hessian costs steps, never accuracy: gradients are always exact.
    """

    _size: int

    def __init__(self, active: WorkingSet) -> None:
        self._active = active
        self._gram = self._factor = np.empty((0, 0))
        self._curvature = np.zeros(active.n_rows)
        self._precise = False
        # The Hessian is the Gram matrix plus this penalty; None when it has to be put together.
        self._penalty: tuple[QuadraticForm, float] | None = None

    def restart(self) -> None:
        """Give the cheap Gram matrix another chance, on a new problem."""
        self._precise = False

    def keep(self, slots: np.ndarray) -> None:
        slots = slots[slots < len(self._gram)]
        self._gram = self._gram.take(slots, axis=0).take(slots, axis=1)
        self._penalty = None

    def improve(
        self,
        point: Point,
        w: np.ndarray,
        g: np.ndarray,
        l1: np.ndarray,
        Q: QuadraticForm,
        lambda2: float,
        accuracy: float,
        stalled: bool,
    ) -> np.ndarray:
        """Move w, where the smooth part's gradient is g, until the model's residual has shrunk by
        the factor `accuracy`. Returns the curvature that the model gave each row."""
        self._update_gram(point, stalled)
        if self._penalty != (Q, lambda2):
            self._assemble(Q, lambda2)
        self._size = lasso_qp.minimize(
            self._hessian, g, w, l1, accuracy, self._factor, self._order, self._size
        )
        return self._curvature

    def _update_gram(self, point: Point, stalled: bool) -> None:
        n, size, known = self._active.n_rows, len(point.w), len(self._gram)
        # Tolerate more drift the more steps a new Gram matrix costs.
        cost = n * size * (size + 60) / (4e6 + 40 * n * size)
        drift = _drift(point.curvature, self._curvature)
        # A Gram matrix that is up to date and still makes no headway is too coarse.
        if stalled and drift < 0.05:
            self._precise = True
        precise = self._precise or is_cheap(n, size)
        if stalled or 2 * known < size or drift > min(0.3, 0.025 * cost):
            self._curvature = point.curvature
            if not precise:
                self._curvature = _without_easy_rows(point.slope, point.curvature, point.w)
            known = 0
        if known == size:
            return
        rows = self._active.gram(self._curvature, known, precise)
        damp(rows, precise)
        if known:
            gram = np.empty((size, size))
            gram[:known, :known], gram[known:] = self._gram, rows
            gram[:known, known:] = rows[:, :known].T
            rows = gram
        self._gram, self._penalty = rows, None

    def _assemble(self, Q: QuadraticForm, lambda2: float) -> None:
        self._hessian = self._gram.copy()
        Q.add_block(self._active.members, lambda2, self._hessian)
        self._penalty = Q, lambda2
        if len(self._factor) != len(self._gram):
            self._factor = np.empty(self._gram.shape)
            self._order = np.empty(len(self._gram), dtype=np.uint64)
        self._size = 0


@kernel
def _drift(curvature: np.ndarray, before: np.ndarray) -> float:
    change = total = 0.0
    for i in range(len(curvature)):
        change += abs(curvature[i] - before[i])
        total += curvature[i]
    return change / total


@kernel
def _without_easy_rows(slope: np.ndarray, curvature: np.ndarray, w: np.ndarray) -> np.ndarray:
    """Zero the curvature of rows classified beyond doubt, if that saves enough work."""
    total, easy = 0.0, 0
    for i in range(len(slope)):
        total += curvature[i]
    threshold = 0.01 * total / len(slope)
    for i in range(len(slope)):
        easy += abs(slope[i]) < threshold
    support = 0
    for j in range(len(w)):
        support += w[j] != 0.0
    # With few rows left for each weight, easy rows are all the curvature some directions have.
    if len(slope) - easy < 4 * support:
        threshold *= 0.01
    kept = np.empty(len(slope))
    for i in range(len(slope)):
        kept[i] = 0.0 if 4 * easy > len(slope) and abs(slope[i]) < threshold else curvature[i]
    return kept
