"""The logistic loss as a function of the decisions z = Xw + b."""

from math import factorial, log
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from lrbench.solvers.jit import kernel

# libm's exp and log1p keep a loop from vectorising, so both are power series here.
_EXP_SERIES = np.array([1 / factorial(k) for k in reversed(range(14))])
_ATANH_SERIES = np.array([1 / (2 * k + 1) for k in reversed(range(17))])
_LN2 = log(2)


class LogisticLoss(NamedTuple):
    """Σᵢ weightᵢ·log(1 + exp(−signᵢ·zᵢ)), with sign = ±1. Both arrays are float64."""

    sign: np.ndarray
    weight: np.ndarray

    def null_intercept(self) -> float:
        """The best intercept when every weight is zero."""
        return _log_odds(self.sign, self.weight)


def _reinterpret_as_float(context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.float64))

    return types.float64(types.int64), generate


_float_from_bits: Any = intrinsic(_reinterpret_as_float)


@kernel(forceinline=True)
def _decay(z: float) -> float:
    """exp(−|z|), floored at exp(−300) so that products of it stay clear of subnormal numbers."""
    x = -abs(z) if abs(z) < 300.0 else -300.0
    power = np.floor(x * (1 / _LN2) + 0.5)
    rest = x - power * _LN2
    total = 0.0
    for k in range(len(_EXP_SERIES)):
        total = total * rest + _EXP_SERIES[k]
    return total * _float_from_bits((np.int64(np.int32(power)) + 1023) << 52)


@kernel(forceinline=True)
def _log1p(x: float) -> float:
    """log(1 + x) for x in [0, 1]."""
    ratio = x / (2.0 + x)
    total = 0.0
    for k in range(len(_ATANH_SERIES)):
        total = total * (ratio * ratio) + _ATANH_SERIES[k]
    return 2.0 * ratio * total


@kernel(forceinline=True)
def sigmoid(z: float) -> float:
    decay = _decay(z)
    return (1.0 if z >= 0.0 else decay) / (1.0 + decay)


@kernel
def evaluate(
    sign: np.ndarray, weight: np.ndarray, z: np.ndarray, slope: np.ndarray, curvature: np.ndarray
) -> float:
    """The loss at z. Fills in its first and second derivatives with respect to each zᵢ."""
    total = 0.0
    for i in range(len(z)):
        margin = sign[i] * z[i]
        decay = _decay(margin)
        larger = 1.0 / (1.0 + decay)
        smaller = decay * larger
        slope[i] = -sign[i] * weight[i] * (smaller if margin >= 0.0 else larger)
        curvature[i] = weight[i] * smaller * larger
        total += weight[i] * (_log1p(decay) + (0.0 if margin >= 0.0 else -margin))
    return total


@kernel
def intercept_step(slope: np.ndarray, curvature: np.ndarray) -> float:
    """How far a Newton step in the intercept alone lowers it."""
    total_slope = total_curvature = 0.0
    for i in range(len(slope)):
        total_slope += slope[i]
        total_curvature += curvature[i]
    return total_slope / total_curvature


@kernel
def balance(slope: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """The slope after that step.

    It sums to zero, as a dual point must when the intercept is unpenalised.
    """
    shift = intercept_step(slope, curvature)
    balanced = np.empty(len(slope))
    for i in range(len(slope)):
        balanced[i] = slope[i] - shift * curvature[i]
    return balanced


@kernel
def conjugate(sign: np.ndarray, weight: np.ndarray, slope: np.ndarray, scale: float) -> float:
    """The loss's convex conjugate at scale·slope: minus the loss's share of the dual objective."""
    total = 0.0
    for i in range(len(slope)):
        if weight[i] > 0.0:
            miss = -scale * sign[i] * slope[i] / weight[i]
            if not -1e-15 <= miss <= 1.0 + 1e-15:
                return np.inf
            if 0.0 < miss < 1.0:
                total += weight[i] * (miss * np.log(miss) + (1.0 - miss) * np.log1p(-miss))
    return total


@kernel
def _log_odds(sign: np.ndarray, weight: np.ndarray) -> float:
    positive = negative = 0.0
    for i in range(len(sign)):
        positive += weight[i] if sign[i] > 0.0 else 0.0
        negative += weight[i] if sign[i] < 0.0 else 0.0
    return np.log(positive / negative)
