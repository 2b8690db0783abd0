"""How every classifier checks its parameters and its rows."""

from collections.abc import Sequence
from math import isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from lrbench.errors import InputError, suggest

_FLOATS = (np.float64, np.float32)


class CheckedClassifier(ClassifierMixin, BaseEstimator):
    """Base class. Checked rows are finite, float32 or float64, and C-ordered or CSR.

    scikit-learn's checks take longer than a small fit, so plain arrays go around them.
    """

    classes_: np.ndarray

    def decision_function(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        decision = self.decision_function(X)
        best = (decision > 0).astype(int) if decision.ndim == 1 else decision.argmax(axis=1)
        return self.classes_[best]

    def _check_training_rows(self, X: Any, y: Any, raw: bool = False) -> tuple[Any, np.ndarray]:
        """`raw` is for a solver that takes Fortran order and finds NaN and infinity itself."""
        plain_labels = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "iub"
        plain_rows = _is_plain(X, raw) or self._is_plain_sparse(X, raw)
        if plain_labels and plain_rows and X.shape[0] == len(y):
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
            return X if raw or isinstance(X, np.ndarray) else sparse.csr_array(X), y
        X, y = self._validate(X, y, raw=raw)
        if raw and not (sparse.issparse(X) or X.flags.forc):
            X = np.ascontiguousarray(X)
        if sparse.issparse(X):
            X = sparse.csr_array(X)
            if not X.has_canonical_format:
                X = X.copy()
                X.sum_duplicates()
        return X, y

    def _is_plain_sparse(self, X: Any, raw: bool) -> bool:
        return _is_canonical(X) and (
            raw or (get_tags(self).input_tags.sparse and isfinite(np.vdot(X.data, X.data)))
        )

    def _check_rows(self, X: Any) -> Any:
        named = hasattr(self, "feature_names_in_")
        if not named and _is_plain(X) and X.shape[1] == self.n_features_in_:
            return X
        return self._validate(X)

    def _validate(self, X: Any, *y: Any, raw: bool = False) -> Any:
        if sparse.issparse(X) and not get_tags(self).input_tags.sparse:
            raise InputError(
                f"X is sparse, and {type(self).__name__} needs a dense array. Pass X.toarray(), "
                "or use a model that takes sparse rows, such as SmoothLogisticRegression."
            )
        try:
            checked = validate_data(
                self,
                X,
                *y,
                reset=bool(y),
                accept_sparse="csr",
                dtype=_FLOATS,
                order=None if raw else "C",
                ensure_all_finite=not raw,
            )
            if y:
                check_classification_targets(checked[1])
        except ValueError as error:
            raise InputError(str(error)) from error
        return checked


def check_number(name: str, value: Any, *, positive: bool = False, whole: bool = False) -> Any:
    """A finite parameter that is at least 0, as a float (an int if `whole`)."""
    is_number = isinstance(value, (int, Integral) if whole else (float, int, Real))
    if not (is_number and isfinite(value) and (value > 0 if positive else value >= 0)):
        kind = "whole number" if whole else "finite number"
        raise InputError(
            f"{name} is {value!r}; it must be a {kind} {'above' if positive else 'of at least'} 0."
        )
    return int(value) if whole else float(value)


def check_choice(name: str, value: Any, valid: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in valid:
        raise InputError(f"Unknown {name} {value!r}. {suggest(value, valid)}")


def _is_canonical(X: Any) -> bool:
    if not sparse.issparse(X) or X.format != "csr" or X.ndim != 2 or X.dtype not in _FLOATS:
        return False
    # SciPy allows unused room after the last value, but its column indexing then overruns.
    return 0 < X.nnz == len(X.indices) and X.has_canonical_format


def _is_plain(X: Any, raw: bool = False) -> bool:
    """Whether X is a non-empty matrix of floats: finite and C-ordered, or contiguous if `raw`."""
    if type(X) is not np.ndarray or X.ndim != 2 or X.dtype not in _FLOATS or not X.size:
        return False
    return X.flags.forc if raw else X.flags.c_contiguous and isfinite(np.vdot(X, X))
