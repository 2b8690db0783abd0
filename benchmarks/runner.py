"""What the runner adds to the fitting: start-up, overhead per unit, and the use of two cores."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from joblib import cpu_count

from benchmarks.timing import duration, print_header, print_row

_UNITS = 10_000
# A model that does next to nothing, so that the time is the runner's and the report's.
_IDLE = f"""
dataset: breast-cancer
repeats: {_UNITS // 5}
models: [sklearn.dummy.DummyClassifier]
"""
_TINY = "{dataset: wine, models: [lsr], figures: []}"


def _seconds(folder: str, *arguments: str, tries: int = 1) -> float:
    """The least wall time of a new Python process."""
    times = []
    for _ in range(tries):
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    print_header(
        f"The runner, in new processes, on {cpu_count()} cores", ["Work", "Time", "Target"]
    )
    with TemporaryDirectory() as folder:
        for name, text in {"idle": _IDLE, "tiny": _TINY}.items():
            Path(folder, f"{name}.yaml").write_text(text)

        def run(config: str, *options: str, tries: int = 1) -> float:
            return _seconds(
                folder, "-m", "lrbench", "run", config, "--force", *options, tries=tries
            )

        seconds = _seconds(folder, "-m", "lrbench", "--help", tries=5)
        print_row("`lrbench --help`", duration(seconds), "0.2 s")

        one, two = (run("tiny.yaml", "--jobs", jobs, tries=2) for jobs in "12")
        print_row("Five tiny units, one worker and two", f"{duration(one)}, {duration(two)}", "")
        for jobs in "12":
            seconds = run("idle.yaml", "--jobs", jobs) / _UNITS
            work = f"Each of {_UNITS:,} idle units, start-up and report included, `--jobs {jobs}`"
            print_row(work, duration(seconds), "2 ms")

        seconds = _seconds(folder, "-m", "lrbench", "report", "results/idle", tries=2)
        print_row(f"`lrbench report` on those {_UNITS:,} units", duration(seconds), "")

        run("simulated", "--quick", "--set", "figures=[]")  # compiles
        print_row("`lrbench run simulated`", duration(run("simulated")), "20 s")
        longer = ("--set", "repeats=25", "--set", "figures=[]")
        one, two = (run("simulated", *longer, "--jobs", jobs) for jobs in "12")
        work = f"The same with 25 repeats and no figures: one worker ({duration(one)}) against two"
        print_row(work, f"{one / two:.2f}×", "1.7×")


if __name__ == "__main__":
    main()
