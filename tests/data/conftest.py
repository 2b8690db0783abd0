import numpy as np
import pandas as pd
import pytest

from lrbench.data import load


@pytest.fixture
def patients():
    """A table with an ID, numbers, a category, missing values and three classes."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Patient ID": [f"P{i:03}" for i in range(24)],
            "age": rng.integers(20, 80, 24),
            "income": rng.uniform(500, 9000, 24).round(2),
            "dose": rng.normal(size=24).round(3),
            "site": ["Zürich", "New York", "Oslo", "Oslo"] * 6,
            "diagnosis": ["mild", "healthy", "severe"] * 8,
        }
    )
    frame.loc[3, "dose"] = frame.loc[5, "site"] = np.nan
    return frame


@pytest.fixture
def write(tmp_path):
    """Save text, bytes or a DataFrame (as CSV) under a name, and return the path."""

    def write(content, name="data.csv"):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    def read(content, file="data.csv", **keys):
        return load({"path": write(content, file), **keys})

    return read


@pytest.fixture(params=["by rows", "by arrow"])
def either_parser(request, monkeypatch):
    """Large text files take another route than small ones; send small ones down each."""
    if request.param == "by arrow":
        monkeypatch.setattr("lrbench.data.formats.delimited._ARROW_BYTES_PER_COLUMN", 0)
