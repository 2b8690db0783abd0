"""Run whatever part of a plan the store lacks."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

from joblib import cpu_count

from lrbench.errors import InputError
from lrbench.experiment.plan import Arm, Plan
from lrbench.experiment.store import Store
from lrbench.experiment.trials import Trials
from lrbench.experiment.unit import Record, Unit
from lrbench.experiment.workers import Processes, ThisProcess, Workers

# Told how many units are done and how many there are.
Progress = Callable[[int, int], None]


def all_units(plan: Plan) -> dict[str, Unit]:
    """By key, so that a unit which two recipes share counts once."""
    return {
        unit.key: unit for arm in plan.arms for scans in (True, False) for unit in arm.units(scans)
    }


def execute(
    plan: Plan, store: Store, jobs: int | None, scheduler: str | None, progress: Progress
) -> None:
    units, finished = all_units(plan), store.finished()
    pending = {key: unit for key, unit in units.items() if key not in finished}
    done = len(units) - len(pending)
    progress(done, len(units))
    if not pending:
        return
    scanned = {(arm.digest, arm.repeats): arm for arm in plan.arms if arm.needs_scans}.values()
    deferred = {unit.key for arm in scanned for unit in arm.units()}

    def keep(unit: Unit, record: Record) -> None:
        nonlocal done
        store.put(unit.key, record)
        done += 1
        progress(done, len(units))

    def after_scans(arm: Arm) -> Iterator[Unit]:
        try:
            chosen = _with_chosen_setting(arm, store)
        except ArithmeticError as error:
            for unit in arm.units():
                keep(unit, Record(error=str(error)))
        else:
            yield from (unit for unit in chosen if unit.key in pending)

    with closing(_workers(plan, min(jobs or cpu_count(), len(pending)), scheduler)) as workers:
        # Repeat by repeat, so that a partial run covers every cell and the time left is even.
        first = (unit for key, unit in pending.items() if key not in deferred)
        for unit, record in workers.run(sorted(first, key=lambda unit: unit.repeat)):
            keep(unit, record)
        if last := [unit for arm in scanned for unit in after_scans(arm)]:
            for unit, record in workers.run(last):
                keep(unit, record)


def _workers(plan: Plan, jobs: int, scheduler: str | None) -> Workers:
    if scheduler is None:
        return ThisProcess(plan.sources) if jobs == 1 else Processes(plan.sources, jobs)
    try:
        from lrbench.experiment.cluster import Cluster
    except ImportError as error:
        raise InputError('--scheduler needs Dask: pip install ".[dask]" in a clone.') from error
    return Cluster(plan.sources, scheduler)


def _with_chosen_setting(arm: Arm, store: Store) -> list[Unit]:
    """The arm's units, at the grid position with the best mean over all its scans."""
    grids = []
    for unit in arm.units(scans=True):
        scan = store.get(unit.key)
        assert scan, "scans run first"
        if scan.error:
            raise ArithmeticError(scan.error)
        grids.append(Trials.from_record(scan.facts["trial_settings"], scan.arrays))
    best = Trials.averaged(grids).choose(arm.method.tuning.metric)
    pairs = zip(arm.units(), grids, strict=True)
    return [replace(unit, setting=grid.setting(best)) for unit, grid in pairs]
