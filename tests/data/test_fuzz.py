"""Whatever a file holds, reading it gives a sound data set or an InputError."""

from contextlib import suppress
from unittest.mock import patch

import nibabel
import numpy as np
import pandas as pd
import pytest
import rdata
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

from lrbench.data import DataSpec, Schema, describe, load, load_unlabelled
from lrbench.errors import InputError

FRAME = pd.DataFrame(
    {"id": list("pqrs"), "a": [0.5, 1, 2, 3], "b": list("uvvu"), "class": [0, 1] * 2}
)
TEXTS = {
    "a.csv": FRAME.to_csv(index=False),
    "b.csv": "Title\n\n" + FRAME.to_csv(sep=";", decimal=","),
    "a.arff": "@relation r\n@attribute 'a' real\n@attribute b {u,v}\n@attribute c {0,1}\n"
    "@inputs a, b\n@outputs c\n@data\n1,'u',0\n?,v,1\n",
    "a.ts": "@problemName p\n@classLabel true a b\n@data\n1,2:3,4:a\n5,?:7,8:b\n",
    "a_TRAIN.tsv": "1\t.5\t.25\t3\n2\t.1\t.7\t1\n",
    "a.svm": "1 1:0.5 3:2\n-1 2:1\n",
}
COMPANIONS = {
    "path": "gene,p,q,r\na,1,2,3\nb,4,5,6\nb,7,8,9\n",
    "labels": "sample,class,subject\nq,u,1\np,v,2\nr,u,3\n",
    "graph": "from,to,weight\na,b,0.5\n",
    "test_path": "sample,b,a\nq,1,2\n",
}
PIECES = [
    *",;\t \n\r\"':#%@{}\\.-?019aé\0",
    "",
    "NA",
    "inf",
    "1e999",
    "class",
    "id",
    "Total",
    "@data",
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 999), st.sampled_from([0, 0, 1, 1, 2, 9, 99]), st.sampled_from(PIECES)
    ),
    max_size=5,
)


def edited(content, edits):
    for position, length, piece in edits:
        position %= len(content) + 1
        content = content[:position] + piece + content[position + length :]
    return content


def check(spec):
    with suppress(InputError):
        dataset = load(spec)
        assert dataset.X.shape == (len(dataset.y), len(set(dataset.feature_names)))
        assert len(set(dataset.sample_ids)) == len(dataset.y)
        assert set(dataset.y) == set(range(len(dataset.classes)))
        assert not np.isinf(dataset.X.data if sparse.issparse(dataset.X) else dataset.X).any()
        assert describe(dataset)
        load_unlabelled(spec.path, Schema.of(dataset, spec))
        return dataset


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.parametrize("name", TEXTS)
@settings(max_examples=60)
@given(edits=EDITS, least_for_arrow=st.sampled_from([0, 10**6]))
def test_damaged_text(folder, name, edits, least_for_arrow):
    (folder / name).write_bytes(edited(TEXTS[name], edits).encode())
    with patch("lrbench.data.formats.delimited._ARROW_BYTES_PER_COLUMN", least_for_arrow):
        assert check(DataSpec(path=folder / name)) or edits


@pytest.mark.parametrize("damaged", COMPANIONS)
@given(edits=EDITS)
def test_damaged_companion_files(folder, damaged, edits):
    for key, text in COMPANIONS.items():
        (folder / key).write_bytes(edited(text, edits if key == damaged else []).encode())
    check(DataSpec(**{key: folder / key for key in COMPANIONS}))


@pytest.fixture(scope="module")
def binaries(folder):
    X, y = np.arange(12.0).reshape(4, 3), np.array([0, 1, 0, 1])
    FRAME.to_excel(folder / "a.xlsx")
    FRAME.to_parquet(folder / "a.parquet")
    FRAME.to_csv(folder / "a.csv.gz")
    np.savez(folder / "a.npz", X=X, y=y)
    savemat(folder / "a.mat", {"X": X, "y": y}, do_compression=True)
    rdata.write_rda(folder / "a.rda", {"study": {"x": X, "y": y}})
    nibabel.save(nibabel.Nifti1Image(X.reshape(3, 1, 1, 4), np.eye(4)), folder / "a.nii")
    (folder / "y.txt").write_text("0\n1\n0\n1\n")
    return {path.name: path.read_bytes() for path in folder.glob("a.*")}


@pytest.mark.parametrize(
    "name", ["a.xlsx", "a.parquet", "a.csv.gz", "a.npz", "a.mat", "a.rda", "a.nii"]
)
@given(
    flips=st.dictionaries(st.integers(0, 9999), st.integers(0, 255), max_size=3), cut=st.booleans()
)
def test_damaged_binary_files(folder, binaries, name, flips, cut):
    content = bytearray(binaries[name])
    for position, value in flips.items():
        content[position % len(content)] = value
    (folder / name).write_bytes(content[: min(flips)] if cut and flips else content)
    labels = folder / "y.txt" if name == "a.nii" else None
    assert check(DataSpec(path=folder / name, labels=labels)) or flips


@given(
    values=arrays(float, (4, 3), elements=st.floats(allow_infinity=False)),
    style=st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("|", ".")]),
    least_for_arrow=st.sampled_from([0, 10**6]),
)
def test_numbers_come_back_exactly(folder, values, style, least_for_arrow):
    values[0] = 0.5
    frame = pd.DataFrame(values, columns=list("abc")).assign(label=[0, 1, 0, 1])
    frame.to_csv(folder / "exact.csv", index=False, sep=style[0], decimal=style[1])
    with patch("lrbench.data.formats.delimited._ARROW_BYTES_PER_COLUMN", least_for_arrow):
        assert_array_equal(load(folder / "exact.csv").X, values)
