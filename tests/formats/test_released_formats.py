"""Results folders and saved models of every released format version keep opening, whole."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from lrbench.cli import main
from lrbench.experiment import folder, saved_model
from lrbench.models.registry import named_models

HERE = Path(__file__).parent
FOLDERS = sorted(HERE.glob("version-*/results"))
MODELS = sorted(HERE.glob("version-*/*.lrbench"))


def lrbench(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def assert_holds(new, old):
    expected = pd.read_csv(old)
    pd.testing.assert_frame_equal(pd.read_csv(new)[expected.columns], expected, rtol=1e-6)


def test_the_current_versions_have_files_here():
    assert HERE / f"version-{folder.FORMAT_VERSION}" / "results" in FOLDERS
    assert HERE / f"version-{saved_model.FORMAT_VERSION}" in {path.parent for path in MODELS}


@pytest.mark.parametrize("original", FOLDERS, ids=lambda path: path.parent.name)
def test_a_results_folder_gives_its_tables_and_figures_again(original, tmp_path):
    copy = shutil.copytree(original, tmp_path / "results", ignore=shutil.ignore_patterns("*.csv"))
    assert lrbench("report", copy).exit_code == 0
    for name in ("summary", "runs", "trials", "weights", "predictions"):
        assert_holds(copy / f"{name}.csv", original / f"{name}.csv")
    assert (copy / "figures" / "weights.png").is_file()


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_model_predicts_as_it_did(model, tmp_path):
    done = lrbench("predict", model, model.with_name("data.csv"), "--out", tmp_path / "new.csv")
    assert done.exit_code == 0, done.output
    assert_holds(tmp_path / "new.csv", model.with_suffix(".predicted.csv"))


def test_a_folder_from_a_later_release_is_refused(tmp_path):
    manifest = shutil.copytree(FOLDERS[-1], tmp_path / "results") / "manifest.json"
    later = json.loads(manifest.read_bytes()) | {"format_version": folder.FORMAT_VERSION + 1}
    manifest.write_text(json.dumps(later))
    done = lrbench("report", manifest.parent)
    assert done.exit_code == 2
    assert "newer lrbench" in done.output


def test_every_estimator_has_a_saved_model_here():
    """So that renaming a fitted attribute fails a test."""
    saved = {type(saved_model.load_model(path).estimator) for path in MODELS}
    assert {entry.estimator for entry in named_models().values()} <= saved
