"""The sizes past which lrbench refuses at once, rather than run out of memory or time."""

from typing import NamedTuple

from lrbench.errors import InputError


class Limit(NamedTuple):
    what: str
    most: int

    def check(self, size: float, advice: str) -> None:
        if size > self.most:
            raise InputError(
                f"Too many {self.what}: {size:,.0f}; the limit is {self.most:,}. {advice}"
            )


CONFIG_BYTES = Limit("bytes in a config", 1_000_000)
CONFIG_VALUES = Limit("values in a config, with aliases expanded", 200_000)
CONFIG_DEPTH = Limit("levels of nesting in a config", 30)
GRID_SETTINGS = Limit("settings in a grid", 1_000_000)
BAYES_TRIALS = Limit("trials in a Bayesian search", 2_000)
UNITS = Limit("units in a run", 1_000_000)
DENSE_SIDE = Limit("rows in a dense square matrix", 15_000)
EDGES = Limit("edges in a graph", 50_000_000)
DENSE_VALUES = Limit("values in a dense array", 1_000_000_000)
SURFACE_VALUES = Limit("values in the matrices of a quadratic model", 50_000_000)
IMPORTANCE_WORK = Limit("multiplications in a quadratic model's importances", 10_000_000_000_000)
FEATURES = Limit("features in a data set", 10_000_000)
GIBBS_WORK = Limit("multiplications in a Gibbs sampler's sweeps", 100_000_000_000_000)
