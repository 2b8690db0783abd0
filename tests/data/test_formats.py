import gzip
import pickle

import numpy as np
import pandas as pd
import pytest
import rdata
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from lrbench.data import load
from lrbench.errors import InputError

X = np.random.default_rng(0).normal(size=(6, 4)).round(3)
Y = np.array([1, 2, 2, 1, 2, 1])


def assert_samples(dataset, values=X):
    assert_array_equal(dataset.X.toarray() if sparse.issparse(dataset.X) else dataset.X, values)
    assert [dataset.classes[k] for k in dataset.y] == list(map(str, Y))


def test_arff(read, either_parser):
    dataset = read(
        "% A comment\n@RELATION 'the weather'\n\n@ATTRIBUTE 'wind speed' NUMERIC\n"
        "@attribute \"sky, seen\" {'light, grey', blue}\n@attribute grade {1,2}\n"
        "@attribute play {yes,no}\n@DATA\n% 9,blue,1,no\n1.5,'light, grey',2,yes\n?, blue, 1, no\n",
        "weather.arff",
    )
    assert dataset.feature_names == ("wind speed", "sky, seen", "grade")
    assert dataset.categories == {1: ("blue", "light, grey"), 2: ("1", "2")}
    assert_array_equal(dataset.X, [[1.5, 1, 1], [np.nan, 0, 0]])
    assert (dataset.classes, dataset.y.tolist()) == (("no", "yes"), [1, 0])


@pytest.mark.parametrize("row", ["", "% blue,9,no\n", "'blue',3,no\n", "{0 blue,1 3,2 no}\n"])
def test_arff_syntax_far_down_is_not_taken_for_csv(read, either_parser, row):
    text = "@relation r\n@attribute sky {blue,grey}\n@attribute x real\n@attribute play {yes,no}\n"
    text += "@data\n" + "grey,1.5,yes\nblue,?,no\n" * 40 + row
    if row.startswith("{"):
        with pytest.raises(InputError, match="sparse"):
            read(text, "a.arff")
    else:
        dataset = read(text, "a.arff")
        assert dataset.categories == {0: ("blue", "grey")}
        assert_array_equal(dataset.X, [[1, 1.5], [0, np.nan]] * 40 + [[0, 3]] * ("'" in row))


def test_keel_with_the_label_first(read, either_parser):
    dataset = read(
        "@relation r\n@attribute kind{0, 1}\n@attribute a real[0.0,1.0]\n@attribute legs {0,2,4}\n"
        "@attribute spare integer [1, 3]\n@inputs a, legs\n@outputs kind\n@data\n"
        "1, 0.5, 4, 1 \n0, <null>, 0, 3\n",
        "keel.dat",
    )
    assert (dataset.feature_names, dataset.categories) == (("a", "legs"), {})
    assert_array_equal(dataset.X, [[0.5, 4], [np.nan, 0]])
    assert dataset.y.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("name", "style"),
    [
        ("Wave_TRAIN.tsv", {"delimiter": "\t", "fmt": "%g"}),
        ("Wave_TRAIN.txt", {"fmt": "%16.7e"}),
        ("Wave_TRAIN", {"delimiter": ",", "fmt": "%g"}),
        ("wave.tsv", {"delimiter": "\t", "fmt": "%g"}),
    ],
)
def test_ucr(tmp_path, name, style):
    np.savetxt(tmp_path / name, np.column_stack([Y, X]), **style)
    dataset = load(tmp_path / name)
    assert_samples(dataset)
    assert dataset.layout.shape == (4,)


def test_ts_with_channels(read):
    rows = [f"{a},{b}:{c},{d}:{label}\n" for (a, b, c, d), label in zip(X, Y, strict=True)]
    text = "# About\n@problemName w\n@timeStamps false\n@classLabel true 1 2\n@data\n" + "".join(
        rows
    )
    dataset = read(text, "w.ts")
    assert_samples(dataset)
    assert (dataset.layout.shape, dataset.layout.channels) == ((2, 2), True)
    with pytest.raises(InputError, match="row 12 is not 2 series of 2 values"):
        read(text + "1,2,3:4:1\n", "w.ts")


def test_ts_in_several_batches(read, monkeypatch):
    monkeypatch.setattr("lrbench.data.formats.series.CELLS_AT_ONCE", 4)
    rows = [f"{a},{b},{c},{d}:{label}\n" for (a, b, c, d), label in zip(X, Y, strict=True)]
    text = "@problemName w\n@classLabel true 1 2\n@data\n" + "".join(rows)
    assert_samples(read(text, "w.ts"))
    assert_array_equal(read(text + "1,?,3,4:1\n", "w.ts").X[-1], [1, np.nan, 3, 4])
    with pytest.raises(InputError, match="row 10, column t2: 'oops' is not a number"):
        read(text + "1,oops,3,4:1\n", "w.ts")
    with pytest.raises(InputError, match="row 10 has no value"):
        read(text + ",,,:1\n", "w.ts")


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_stays_sparse(tmp_path, zero_based):
    dump_svmlight_file(X * (X > 0), Y, str(tmp_path / "data.txt"), zero_based=zero_based)
    dataset = load(tmp_path / "data.txt")
    assert isinstance(dataset.X, sparse.csr_array)
    assert_samples(dataset, X * (X > 0))


def test_libsvm_files_of_different_widths_line_up(read, write):
    test = write("1 2:7\n-1 1:1 9:5\n", "test")
    assert read("+1 1:2 3:4\n-1 2:3\n", test_path=test).X.toarray().tolist() == [
        [2, 0, 4],
        [0, 3, 0],
        [0, 7, 0],
        [1, 0, 0],
    ]
    assert read("+1 1:2 3:4\n-1 2:3\n", test_path=write("1 2:7\n", "test")).X.shape == (3, 3)
    with pytest.raises(InputError, match="Too many features"):
        read("1 2000000000:1\n")


def test_npz_with_images_and_subjects(tmp_path):
    images = X.reshape(6, 2, 2).astype(np.float32)
    np.savez(tmp_path / "data.npz", images=images, y=Y, subject=list("aabbcc"))
    dataset = load(tmp_path / "data.npz")
    assert_samples(dataset, X.astype(np.float32))
    assert (dataset.X.dtype, dataset.layout.shape) == (np.float32, (2, 2))
    assert dataset.groups.tolist() == [0, 0, 1, 1, 2, 2]


def test_several_matrices_need_a_choice(tmp_path):
    np.savez(tmp_path / "data.npz", raw=2 * X, scaled=X, kind=Y, feature_names=list("pqrs"))
    with pytest.raises(InputError, match=r"raw, scaled.* variable"):
        load(tmp_path / "data.npz")
    dataset = load({"path": tmp_path / "data.npz", "variable": "scaled", "target": "kind"})
    assert_samples(dataset)
    assert dataset.feature_names == tuple("pqrs")


def test_a_sparse_npz_with_labels_in_a_text_file(tmp_path, write):
    sparse.save_npz(tmp_path / "data.npz", sparse.csc_array(X))
    labels = write("\n".join(map(str, Y)), "y.txt")
    assert_samples(load({"path": tmp_path / "data.npz", "labels": labels}))


@pytest.mark.parametrize(
    "variables",
    [
        {"X": X, "Y": Y},
        {"fea": sparse.csc_array(X), "gnd": Y[:, None].astype(float)},
        {"expression": X.T, "labels": Y.astype(str).astype(object)},
        {"study": {"x": X, "y": Y}},
    ],
)
def test_mat(tmp_path, variables):
    savemat(tmp_path / "data.mat", variables)
    assert_samples(load(tmp_path / "data.mat"))


def test_a_wide_matrix_stored_by_columns(tmp_path):
    wide = np.random.default_rng(1).normal(size=(6, 700))
    savemat(tmp_path / "data.mat", {"X": wide, "y": Y})
    dataset = load(tmp_path / "data.mat")
    assert_samples(dataset, wide)
    assert dataset.X.flags.c_contiguous


def test_rdata(tmp_path):
    frame = pd.DataFrame(X, columns=list("pqrs"))
    labels = pd.Categorical(Y.astype(str))
    rdata.write_rda(tmp_path / "list.rda", {"study": {"x": frame, "y": labels}})
    rdata.write_rda(tmp_path / "frame.RData", {"study": frame.assign(label=labels)})
    for name in ("list.rda", "frame.RData"):
        dataset = load(tmp_path / name)
        assert_samples(dataset)
        assert dataset.feature_names == tuple("pqrs")


def test_an_array_with_features_in_rows(tmp_path):
    names = {"row_names": list("pqrs"), "column_names": list("abcdef")}
    np.savez(tmp_path / "data.npz", X=X.T, y=Y, **names)
    dataset = load(tmp_path / "data.npz")
    assert_samples(dataset)
    assert (dataset.feature_names, dataset.sample_ids) == (tuple("pqrs"), tuple("abcdef"))


def test_idx(write):
    def save(array, name):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        return write(gzip.compress(header + array.astype(np.uint8).tobytes()), name)

    pixels = np.arange(24).reshape(6, 2, 2)
    dataset = load({"path": save(pixels, "x-idx3-ubyte.gz"), "labels": save(Y, "y-idx1-ubyte.gz")})
    assert_samples(dataset, pixels.reshape(6, 4))
    assert (dataset.X.dtype, dataset.layout.shape) == (np.float64, (2, 2))


@pytest.mark.parametrize("values", [5, 7])
def test_idx_of_the_wrong_length(read, values):
    with pytest.raises(InputError, match="6 values that it declares"):
        read(np.array([0x802, 2, 3], ">u4").tobytes() + bytes(values), "x-ubyte")


def test_pickles_are_never_loaded(tmp_path, write):
    class Touches:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    np.savez(tmp_path / "objects.npz", X=X, y=np.array([Touches()] * 6))
    pickled = [write(pickle.dumps(Touches()), name) for name in ("a.pkl", "a.npz", "a.npy")]
    for path in (tmp_path / "objects.npz", *pickled):
        with pytest.raises(InputError):
            load(path)
    assert not (tmp_path / "touched").exists()


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        load(tmp_path / "none.csv")
