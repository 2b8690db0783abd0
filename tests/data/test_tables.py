"""Tables as people save them give the clean file's result, or a message with the cause."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from lrbench.data import describe, load
from lrbench.errors import InputError

pytestmark = pytest.mark.usefixtures("either_parser")


def assert_patients(dataset, patients):
    assert [name.lower() for name in dataset.feature_names] == ["age", "income", "dose", "site"]
    assert dataset.categories == {3: ("New York", "Oslo", "Zürich")}
    sites = patients.site.map({"New York": 0, "Oslo": 1, "Zürich": 2})
    assert_array_equal(dataset.X, np.column_stack([patients[["age", "income", "dose"]], sites]))
    assert dataset.X.flags.c_contiguous
    assert dataset.classes == ("healthy", "mild", "severe")
    assert [dataset.classes[k] for k in dataset.y] == list(patients.diagnosis)
    assert dataset.sample_ids == tuple(patients["Patient ID"])


def text(frame, **options):
    return frame.to_csv(**{"index": False, **options})


def thousands(frame, marks):
    return frame.assign(income=[f"{value:,}".translate(marks) for value in frame.income])


FORMS = {
    "clean": text,
    "tabs": lambda f: text(f, sep="\t"),
    "decimal commas": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "thousands commas": lambda f: text(thousands(f, {})),
    "thousands points": lambda f: text(thousands(f, {44: 46, 46: 44}), sep=";", decimal=","),
    "byte-order mark": lambda f: "\ufeff" + text(f),
    "CRLF": lambda f: text(f, lineterminator="\r\n"),
    "CR": lambda f: text(f, lineterminator="\r"),
    "blank rows": lambda f: "\n" + text(f).replace("\nP007", "\n\n,,,,,\nP007") + "\n\n",
    "a row of spaces": lambda f: text(f).replace("\nP007", "\n  \nP007"),
    "title": lambda f: "Trial results, spring\n\n" + text(f),
    "comments": lambda f: "# a, b, c, d, e, f, g\n" + "# more\n" * 80 + text(f),
    "group headings": lambda f: "who,measured,,,where,what\n" + text(f),
    "units": lambda f: text(f).replace("\nP000", "\n,years,EUR,mg,,\nP000"),
    "totals": lambda f: text(f) + "Total,1,2,3,,24\n",
    "stray spaces": lambda f: text(f).replace(",", " , "),
    "spaces before quotes": lambda f: text(f, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "trailing separators": lambda f: text(f).replace("\n", ",\n"),
    "capitals": lambda f: text(f.rename(columns=str.upper)),
    "a label in capitals": lambda f: text(f).replace("mild", "MILD", 1),
    "separate accents": lambda f: text(f).replace("ü", "u\u0308", 2),
    "question marks": lambda f: text(f, na_rep="?"),
    "NA": lambda f: text(f, na_rep="NA"),
    "typographic minus": lambda f: text(f).replace("-", "−"),
    "pandas index": lambda f: text(f, index=True),
    "R row names": lambda f: text(f, index=True)[1:],
    "dates": lambda f: text(f.assign(seen=pd.date_range("2020-01-01", periods=24))),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_csv(read, patients, form):
    assert_patients(read(FORMS[form](patients), target="diagnosis"), patients)


def test_gzip(read, patients):
    packed = gzip.compress(text(patients, sep="\t").encode())
    assert_patients(read(packed, "data.TSV.GZ", target="diagnosis"), patients)


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16", "utf-16-le"])
def test_other_encodings_are_named_not_guessed(read, patients, encoding):
    saved = text(patients).encode(encoding)
    with pytest.raises(InputError, match=r"encoding: (windows-1252|utf-16)"):
        read(saved, target="diagnosis")
    assert_patients(read(saved, target="diagnosis", encoding=encoding), patients)


def test_parquet(tmp_path, patients):
    patients.set_index("Patient ID").to_parquet(tmp_path / "data.parquet")
    assert_patients(load({"path": tmp_path / "data.parquet", "target": "diagnosis"}), patients)


def test_workbook_with_a_title_and_other_sheets(tmp_path, patients):
    spec = {"path": tmp_path / "data.xlsx", "target": "diagnosis"}
    with pd.ExcelWriter(spec["path"]) as book:
        pd.DataFrame({"what": ["made"], "when": ["today"]}).to_excel(book, sheet_name="Notes")
        patients.to_excel(book, sheet_name="Visits", index=False, startrow=2, startcol=1)
        book.sheets["Visits"]["B1"] = "Trial results"
    assert_patients(load(spec), patients)
    with pytest.raises(InputError, match="Did you mean Visits"):
        load({**spec, "sheet": "Visit"})

    with pd.ExcelWriter(spec["path"], mode="a") as book:
        patients[:6].to_excel(book, sheet_name="Pilot", index=False)
    with pytest.raises(InputError, match=r"Visits, Pilot. Choose one with sheet"):
        load(spec)
    assert len(load({**spec, "sheet": "pilot"}).y) == 6


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("P,31,high,1,Oslo,mild", "row 26, column income: 'high' is not a number"),
        ("P,31,inf,1,Oslo,mild", "row 26, column income"),
        ("P,31,1e999,1,Oslo,mild", "row 26, column income is infinite"),
        ("P,31,5,1", "row 26 has 4 cells"),
        ("P,31,5,1,Oslo,Norway,mild", "row 26 has 7 cells"),
        ('P,31,5,1,Oslo,"mild\nQ,31,5,1,Oslo,mild', "row 26 .* quotes"),
    ],
)
def test_a_bad_row_is_named(read, patients, row, message):
    with pytest.raises(InputError, match=message):
        read(text(patients) + row + "\n", target="diagnosis")


def test_an_ambiguous_comma_is_not_guessed(read):
    table = "mass;class\n1,234;a\n2,500;b\n"
    with pytest.raises(InputError, match=r"'1,234' is not a number.*decimal"):
        read(table)
    assert read(table, decimal=",").X.ravel().tolist() == [1.234, 2.5]
    assert read(table, decimal=".").X.ravel().tolist() == [1234, 2500]


def test_prices_are_not_categories(read, patients):
    patients["income"] = [f"${value}" for value in patients.income]
    with pytest.raises(InputError, match="row 2, column income"):
        read(patients, target="diagnosis")


def test_missing_replaces_the_usual_marks(read):
    dataset = read("x,region,class\n1,NA,a\n-999.0,EU,b\nlow,NA,b\n", missing=[-999, "low"])
    assert dataset.categories == {1: ("EU", "NA")}
    assert_array_equal(dataset.X, [[1, 1], [np.nan, 0], [np.nan, 1]])


def test_rows_without_a_label_are_counted(read, patients):
    patients.loc[[2, 9], "diagnosis"] = None
    dataset = read(patients, target="diagnosis")
    assert len(dataset.y) == 22
    assert any("2 of 24" in note and "4, 11" in note for note in dataset.notes)


@pytest.mark.parametrize("name", ["", "Unnamed: 0", "X", "sample_id", "RecordID"])
def test_an_index_is_never_a_feature(read, patients, name):
    patients = patients.drop(columns="Patient ID")
    patients.insert(0, name, range(101, 125))
    patients.loc[1, "diagnosis"] = None
    dataset = read(patients, target="diagnosis")
    assert dataset.feature_names == ("age", "income", "dose", "site")
    assert dataset.sample_ids[:2] == ("101", "103")
    assert any("sample ID" in note for note in dataset.notes)


def test_a_possible_id_is_pointed_out(read, patients):
    patients["Patient ID"] = np.random.default_rng(0).permutation(1000)[:24]
    dataset = read(patients.rename(columns={"Patient ID": "ticket"}), target="diagnosis")
    assert any(note.startswith("ticket is a different whole number") for note in dataset.notes)


def test_stated_types_win(read, patients):
    patients["week"] = range(24)
    dataset = read(patients, target="diagnosis", numeric="week", categorical="age", ignore="site")
    assert dataset.feature_names == ("age", "income", "dose", "week")
    assert dataset.categories == {0: tuple(map(str, sorted(set(patients.age))))}


def test_ids_keep_their_digits(read):
    dataset = read("id,x,class\n007,1,a\n7,2,b\n123456789012345678,3,a\n")
    assert dataset.sample_ids == ("007", "7", "123456789012345678")


@pytest.mark.parametrize("name", ["subject", "Patient_No", "id"])
def test_subjects_are_grouped_unasked(read, patients, name):
    patients[name] = np.arange(24) // 4
    dataset = read(patients, target="diagnosis")
    assert name not in dataset.feature_names
    assert_array_equal(dataset.groups, patients[name])
    assert read(patients, target="diagnosis", ignore=name).groups is None


@pytest.mark.parametrize(("name", "prefix"), [("rat_id", ""), ("who", "k")])
def test_subjects_under_other_names(read, name, prefix):
    subjects = np.arange(60) // 5
    frame = pd.DataFrame(
        {"x": 0.5, name: [f"{prefix}{s}" for s in subjects], "class": subjects % 2}
    )
    dataset = read(frame)
    assert dataset.feature_names == ("x",)
    assert_array_equal(dataset.groups, subjects)


def test_a_few_words_do_not_make_a_column_of_numbers_categorical(read):
    frame = pd.DataFrame({"x": [0, 1] * 5 + ["yes", "no", "unsure", 0], "class": [0, 1] * 7})
    with pytest.raises(InputError, match="row 12, column x: 'yes'"):
        read(frame)


def test_a_column_of_labels_with_spaces(read, write):
    dataset = read("x\n" + "0.5\n" * 6, labels=write("not ill\nvery ill\n" * 3, "y.txt"))
    assert dataset.classes == ("not ill", "very ill")


def test_a_row_without_its_group_is_refused(read, patients):
    with pytest.raises(InputError, match="row 7, column site is empty"):
        read(patients, target="diagnosis", group="site")


def test_columns_that_give_the_label_away_are_pointed_out(read, patients):
    patients["grade"] = patients.diagnosis.map({"healthy": 0, "mild": 1, "severe": 2})
    patients["cage"] = [f"c{i % 9}" for i in range(24)]
    notes = " ".join(read(patients, target="diagnosis").notes)
    assert "decides the value of grade." in notes
    assert "Each value of cage occurs in one class only" in notes


def test_a_second_target_column_is_no_feature(read):
    assert read("class,x,class\n0,5,0\n1,6,1\n", target="class").feature_names == ("x",)


def test_short_codes_keep_their_case(read):
    dataset = read("snp,class\nAA,a\nAa,b\naa,a\nAA,b\n")
    assert dataset.categories == {0: ("AA", "Aa", "aa")}


def test_names_stay_text(read):
    dataset = read("=1+1,<b>,a_b%,$x$,x,x,class\n1,2,3,4,5,6,a\n2,3,4,5,6,7,b\n")
    assert dataset.feature_names == ("=1+1", "<b>", "a_b%", "$x$", "x", "x (2)")


def test_no_header_loses_no_row(read):
    rows = "5.1,3.5,1.4,0.2,a\n4.9,3.0,1.4,0.2,b\n4.7,3.2,1.3,0.2,b\n"
    assert read(rows, target="x5").X[0].tolist() == [5.1, 3.5, 1.4, 0.2]
    named = read(rows.replace(",", "  "), columns=[*"pqrs", "kind"], target="kind")
    assert (named.feature_names, len(named.y)) == (tuple("pqrs"), 3)


def test_a_header_of_wavelengths(read):
    dataset = read("400,402,404,fruit\n1,5,2,a\n2,3,1,b\n", target="fruit", layout="chain")
    assert (dataset.feature_names, dataset.layout.shape) == (("400", "402", "404"), (3,))


def test_classes_are_in_natural_order_with_the_positive_last(read):
    table = "x,class\n1,10\n2,9.0\n3,-1\n4,9\n"
    assert read(table).classes == ("-1", "9", "10")
    dataset = read(table, classes=[10, 9], positive=9)
    assert (dataset.classes, dataset.y.tolist()) == (("10", "9"), [0, 1, 1])
    assert dataset.sample_ids == ("1", "2", "4")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "Name it with target .*diagnosis"),
        ({"target": "diagnose"}, "Did you mean diagnosis"),
        ({"target": "income"}, "holds no classes"),
        ({"target": "diagnosis", "ignore": ["sit"]}, "Did you mean site"),
        ({"target": "diagnosis", "classes": ["mild"]}, "only the class mild"),
        ({"target": "diagnosis", "positive": "sever"}, "Did you mean severe"),
        ({"target": "diagnosis", "layout": [2, 3]}, "6 cells, but data has 4 features"),
        ({"target": "diagnosis", "layout": "chain"}, "list site under ignore"),
    ],
)
def test_keys_that_do_not_fit_the_file(read, patients, keys, message):
    with pytest.raises(InputError, match=message):
        read(patients, **keys)


@pytest.mark.parametrize("keys", [{"channels": 2}, {"channels": 2, "layout": [2, 3]}])
def test_channels(read, keys):
    layout = read("a,b,c,d,e,f,class\n1,2,3,4,5,6,p\n2,3,4,5,6,7,q\n", **keys).layout
    assert (layout.shape, layout.channels) == ((2, 3), True)


def test_describe(read, patients):
    assert describe(read(patients, target="diagnosis")) == [
        "24 samples × 4 features",
        "Classes in diagnosis: healthy (8), mild (8), severe (8)",
        "Numeric: age, income, dose",
        "Categorical: site (New York, Oslo, Zürich)",
        "Missing values: dose (1), site (1)",
        "Took column Patient ID as the sample ID.",
    ]


def test_cells_above_a_late_word_keep_their_spelling(read, either_parser, monkeypatch):
    monkeypatch.setattr("lrbench.data.formats.cells.CELLS_AT_ONCE", 6)
    codes = ["07", "1.50"] * 4 + ["other"] * 2
    text = "x,code,class\n" + "".join(f"{i / 4},{c},{i % 2}\n" for i, c in enumerate(codes))
    with pytest.raises(InputError, match="row 10, column code: 'other' is not a number"):
        read(text)
    dataset = read(text.replace("code,class", "class,z"))
    assert [dataset.classes[k] for k in dataset.y] == codes
