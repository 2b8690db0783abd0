"""The one way that kernels are compiled."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from inspect import isfunction
from pathlib import Path
from typing import Any

from numba import njit
from numba.extending import is_jitted

# Reordering lets sums vectorise; infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz"}

_files_behind: dict[str, frozenset[str]] = {}


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile with numba, cached on disk where a cache can be written.

    Use as ``@kernel`` or ``@kernel(inline="always")``; options go to ``numba.njit``.
    """
    if function is None:
        return lambda function: kernel(function, **options)
    # numba renews a cache entry only when the kernel's own file changes. The entry is named after
    # the function, so putting the callees' files into that name renews it when they change too.
    function.__qualname__ += "_" + _digest(_imported_kernel_files(function))
    compiled = njit(**{"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy", **options})(
        function
    )
    if is_jitted(compiled):
        with suppress(RuntimeError):  # a read-only install with no writable home
            compiled.enable_caching()
    return compiled


def _imported_kernel_files(function: Callable[..., Any]) -> frozenset[str]:
    own_file = function.__code__.co_filename
    if own_file not in _files_behind:
        # A plain function may be an overload's, and so compiled into the kernel too.
        imported = (getattr(value, "py_func", value) for value in function.__globals__.values())
        direct = {
            value.__code__.co_filename
            for value in imported
            if isfunction(value) and value.__module__.startswith("lrbench.")
        }
        _files_behind[own_file] = frozenset(
            direct.union([__file__], *(_files_behind.get(file, ()) for file in direct))
        )
    return _files_behind[own_file]


@cache
def _digest(files: frozenset[str]) -> str:
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file in sorted(files))).hexdigest()[
        :8
    ]
