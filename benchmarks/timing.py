"""How every benchmark times a call and prints its table."""

import re
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from scipy import sparse
from threadpoolctl import threadpool_limits


def best_time(
    call: Callable[[], Any], budget: float = 0.5, warm_up: bool = True
) -> tuple[float, Any]:
    """The least wall time on one thread, repeating for `budget` seconds, and the call's result."""
    with threadpool_limits(1):
        if warm_up:
            call()
        times: list[float] = []
        while not times or sum(times) < budget:
            start = time.perf_counter()
            result = call()
            times.append(time.perf_counter() - start)
    return min(times), result


def peak_bytes(call: Callable[[], Any]) -> int:
    """The most that a call has allocated at once."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def data_bytes(X: Any) -> int:
    return X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes


def resident(key: str) -> int:
    """This process's memory in bytes, on Linux: VmRSS is its size and VmHWM its peak."""
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"{key}:\s*(\d+)", status)[0])


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title: str, columns: Sequence[str]) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))
