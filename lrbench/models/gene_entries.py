"""The methods of the GFLASSO-LR paper and its rivals, and their default searches."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier

from lrbench.models.bayesian_lasso import BayesianLassoClassifier
from lrbench.models.entry import ModelEntry
from lrbench.models.fused import FusedLogisticRegression
from lrbench.models.weighted_lasso import AdaptiveLassoClassifier, SCADClassifier
from lrbench.solvers.scad import SCAD_RATIOS

_Search = Mapping[str, Sequence[float]]

_RATIOS = np.geomspace(1, 0.01, 50)
# Half as many where a second parameter multiplies them.
_FEWER_RATIOS = np.geomspace(1, 0.01, 25)
_PENALTY_STRENGTHS = np.logspace(2, -3, 6)


def _lasso_search(model: FusedLogisticRegression, X: Any, y: np.ndarray) -> _Search:
    return {"lambda1": ((model.lambda_max(X, y) or 1.0) * _RATIOS).tolist()}


def _fused_search(model: FusedLogisticRegression, X: Any, y: np.ndarray) -> _Search:
    """λ₁ from the lasso's λ_max down, and λ₂ times the mean weighted degree likewise."""
    largest = copy(model).set_params(lambda2=0.0).lambda_max(X, y) or 1.0
    edges = sparse.triu(model.adjacency(X), 1)
    joined = np.zeros(X.shape[1], dtype=bool)
    joined[edges.row] = joined[edges.col] = True
    # Without edges λ₂ changes nothing.
    strengths = np.logspace(0, -2, 5) * joined.sum() / (2 * edges.sum()) if edges.sum() else [1.0]
    return {
        "lambda1": (largest * np.geomspace(1, 0.01, 13)).tolist(),
        "lambda2": np.multiply(largest, strengths).tolist(),
    }


def _adaptive_search(model: AdaptiveLassoClassifier, X: Any, y: np.ndarray) -> _Search:
    initial = [0.3, 0.1, 0.03, 0.01] if model.first_stage == "lasso" else _PENALTY_STRENGTHS
    return {"lambda_ratio": _FEWER_RATIOS.tolist(), "lambda_initial": list(map(float, initial))}


ENTRIES = {
    "gflasso-lr": ModelEntry(
        "GFLASSO-LR",
        FusedLogisticRegression,
        "Lasso, with the weights of correlated or linked features fused",
        "GFLASSO-LR, Computers 13(4), 93, 2024",
        tuned=("lambda1", "lambda2"),
        default_search=_fused_search,
        structure="graph",
    ),
    "lasso-lr": ModelEntry(
        "LASSO-LR",
        FusedLogisticRegression,
        "GFLASSO-LR without fusion: the lasso",
        "Tibshirani, Journal of the Royal Statistical Society B 58, 1996",
        params={"lambda2": 0.0},
        tuned=("lambda1",),
        default_search=_lasso_search,
    ),
    "alasso": ModelEntry(
        "ALASSO",
        AdaptiveLassoClassifier,
        "Adaptive lasso, weighted by a first lasso fit",
        "Zou, Journal of the American Statistical Association 101, 2006",
        tuned=("lambda_ratio", "lambda_initial"),
        default_search=_adaptive_search,
    ),
    "scad": ModelEntry(
        "SCAD",
        SCADClassifier,
        "Smoothly clipped absolute deviation penalty, which leaves large weights unshrunk",
        "Fan and Li, Journal of the American Statistical Association 96, 2001",
        tuned=("lambda_ratio",),
        default_search=lambda model, X, y: {"lambda_ratio": list(SCAD_RATIOS)},
    ),
    "mahalanobis-alasso": ModelEntry(
        "Mahalanobis ALASSO",
        AdaptiveLassoClassifier,
        "Adaptive lasso, weighted by each feature's distance between the classes",
        "Alharthi, Lee and Algamal, IJASEIT 10(4), 2020",
        params={"first_stage": "mahalanobis"},
        tuned=("lambda_ratio",),
        default_search=lambda model, X, y: {"lambda_ratio": _RATIOS.tolist()},
        reconstructed=True,
    ),
    "cbplr": ModelEntry(
        "CBPLR",
        AdaptiveLassoClassifier,
        "Adaptive lasso, weighted by a first fit with a correlation-based penalty",
        "Algamal and Lee, Expert Systems with Applications 42(23), 2015",
        params={"first_stage": "correlation"},
        tuned=("lambda_ratio", "lambda_initial"),
        default_search=_adaptive_search,
        reconstructed=True,
    ),
    "blasso": ModelEntry(
        "BLASSO",
        BayesianLassoClassifier,
        "Bayesian lasso median regression, by Gibbs sampling",
        "Algamal, Alhamzawi and Ali, Computers in Biology and Medicine, 2018",
        reconstructed=True,
    ),
    "1nn": ModelEntry(
        "1NN",
        KNeighborsClassifier,
        "The class of the nearest training row",
        "Cover and Hart, IEEE Transactions on Information Theory 13, 1967",
        params={"n_neighbors": 1},
    ),
}
