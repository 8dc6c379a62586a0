"""The runs that users stored with release 0.2. `write_version_2_runs.py` made the archive."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from released.network_outputs import last_loss, outputs_of, weight_changes
from support import run

ARCHIVE = "version-2-runs.tar.xz"
TASKS = ["detect", "classify", "segment", "pointcontrast", "csc", "fac"]
RUNS = [f"{backbone}-{task}" for backbone in ("pointnet2", "sr-unet") for task in TASKS]

pytestmark = pytest.mark.parametrize("name", RUNS)


@pytest.fixture
def expected(unpacked, monkeypatch, name):
    """A run's command and next step. The test runs among the runs, and must not change them."""
    monkeypatch.chdir(unpacked)
    return json.loads(Path("expected.json").read_text())[name]


def as_it_lies(network, points):
    """That release's `detect`, which levelled nothing."""
    boxes, objectness, chances = network.look(points)
    scores = objectness * chances.max(axis=1)
    order = np.argsort(-scores, kind="stable")
    return boxes[order], chances.argmax(axis=1)[order], scores[order]


def test_it_gives_the_same_outputs(expected, name):
    outputs = outputs_of(name, "rooms", as_it_lies)
    with np.load(f"{name}.npz") as released:
        assert outputs.keys() == set(released)
        for key, values in released.items():
            if values.dtype.kind == "f":
                np.testing.assert_allclose(outputs[key], values, rtol=1e-3, atol=1e-4, err_msg=key)
            else:
                np.testing.assert_array_equal(outputs[key], values, err_msg=key)


def test_it_is_scored_on_its_own_data(expected, name):
    line = ["votenet", "evaluate", name, "rooms", "--device", "cpu", "--workers", 0, "--json"]
    assert json.loads(run(*line).stdout).keys() >= set(expected["scores"])


def test_it_resumes_with_the_same_step(expected, name, tmp_path):
    copy = shutil.copytree(name, tmp_path / name)
    resumed = run(*expected["command"].split(), "--steps", 4, "--out", copy)
    assert "Resuming at step 3 of 4" in resumed.stderr
    assert last_loss(copy) == pytest.approx(expected["loss_at_step_4"], rel=1e-3)

    # The changes depend on the optimiser's state. Where a gradient is only rounding, they vary.
    changes = weight_changes(name, copy)
    moved = {tensor: change for tensor, change in expected["changes_at_step_4"].items() if change}
    are_same = [changes[tensor] == pytest.approx(moved[tensor], rel=0.02) for tensor in moved]
    assert np.mean(are_same) > 0.8


def test_it_starts_another_at_the_same_loss(expected, name, tmp_path):
    run(*expected["command"].split(), "--steps", 1, "--init", name, "--out", tmp_path)
    assert last_loss(tmp_path) == pytest.approx(expected["first_loss_as_init"], rel=1e-3)
