import json
import shutil
import tarfile
import time

import numpy as np
import pytest
import torch
from support import ROOT, contents, run, spawn, write_scannet
from training.runs import load, metrics, train, train_line, weights

from fractaldb_gen.settings.training import FIRST_RECIPE


@pytest.fixture
def finished(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "run")


def test_a_killed_run_resumes_to_the_same_weights(stores, trained, tmp_path):
    options = "--steps 24 --validations 2"
    job = spawn(*train_line(stores / "hdf5", tmp_path, f"{options} --save-every 0"))
    while not (tmp_path / "checkpoint.tar").exists():
        assert job.poll() is None, job.communicate()
        time.sleep(0.005)
    job.kill()
    job.communicate()
    assert load(tmp_path)["step"] < 24

    assert "Resuming" in train(stores / "hdf5", tmp_path, options)
    torch.testing.assert_close(weights(tmp_path), weights(trained), rtol=0, atol=0)
    steps = [row["step"] for row in metrics(tmp_path) if "loss" in row]
    assert steps == sorted(set(steps))
    assert steps[-1] == 24


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("hdf5", "--steps 50 --batch-size 4", "batch_size = 2, not 4"),
        ("hdf5", "--steps 50 --clip-norm 1", "clip_norm = 10.0, not 1.0"),
        ("walls", "--steps 50", "other data"),
        ("hdf5", "--steps 2", "has done 24 steps, and this asks for 2"),
        ("hdf5", "--steps 50 --init {trained}", "did not begin from"),
    ],
)
def test_another_run_is_refused_and_changes_nothing(
    stores, trained, finished, data, options, message
):
    assert message in train(stores / data, finished, options.format(trained=trained), status=2)
    assert contents(finished) == contents(trained)


def test_a_run_resumes_with_its_own_init_or_none_at_the_same_rate(stores, trained, tmp_path):
    data, out = stores / "hdf5", tmp_path / "run"
    train(data, out, f"--steps 1 --init {trained}")
    moved = shutil.copy(trained / "checkpoint.tar", tmp_path / "moved.tar")
    assert "Resuming" in train(data, out, f"--steps 2 --init {moved}")
    assert "Resuming" in train(data, out, "--steps 3")
    assert load(out)["settings"]["learning_rate"] == 0.0003
    assert "did not begin from" in train(data, out, f"--steps 4 --init {out}", status=2)
    assert "without --init" in train(data, out, f"--steps 4 --init {tmp_path}/gone", status=2)


def test_scans_are_known_by_their_content_and_not_their_place(tmp_path):
    train(write_scannet(tmp_path / "a"), tmp_path / "run", "--steps 1")
    moved = (tmp_path / "a").rename(tmp_path / "b")
    assert "Resuming" in train(moved, tmp_path / "run", "--steps 2")
    cloud = next(moved.rglob("*_vert.npy"))
    np.save(cloud, np.load(cloud) + 0.01)
    assert "other data" in train(moved, tmp_path / "run", "--steps 3", status=2)


@pytest.mark.parametrize("name", ["metrics.jsonl", "best.tar"])
def test_a_folder_with_someone_elses_file_is_refused(stores, tmp_path, name):
    (tmp_path / name).write_text('{"step": 5, "mine": 1}\n')
    before = contents(tmp_path)
    assert name in train(stores / "hdf5", tmp_path, "--steps 1", status=2)
    assert contents(tmp_path) == before


def test_a_users_lines_in_the_log_stay(stores, finished):
    with (finished / "metrics.jsonl").open("a") as log:
        log.write('a remark\n{"step": 900, "mine": 1}')
    before = (finished / "metrics.jsonl").read_text()
    train(stores / "hdf5", finished, "--steps 25")
    after = (finished / "metrics.jsonl").read_text()
    assert after.startswith(before + "\n")
    assert json.loads(after.splitlines()[-1])["step"] == 25


def test_a_users_own_best_checkpoint_stays(stores, finished):
    shutil.copy(finished / "checkpoint.tar", finished / "best.tar")
    assert "Rename it" in train(stores / "hdf5", finished, "--steps 25", status=2)


def test_a_run_of_the_first_release_keeps_its_recipe(tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/released/version-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    first_command = (
        "votenet train recipe --preset cpu --batch-size 2 --centres 32 --proposals 4 --device cpu "
        "--out run --init start --steps"
    )
    for steps in 3, 4, 5:
        said = run(*first_command.split(), steps).stderr
        assert "--init is not applied" in said
        assert "Resuming" in said
    last = load(tmp_path / "run")
    assert last["settings"].items() >= (FIRST_RECIPE | {"learning_rate": 0.008}).items()
    assert last["optimizer_state_dict"]["param_groups"][0]["weight_decay"] == 0


def test_fine_tuning_a_few_scans_stays_brief_also_when_it_resumes(four_scenes, trained, tmp_path):
    """The 4,000 steps that suit fresh weights would undo what pre-training gave."""
    options = "--preset cpu-finetune --batch-size 4 --num-points 128 --validations 0"
    options += " --optimiser adamw"  # whose steps take half as long
    train(four_scenes / "db", tmp_path, f"{options} --init {trained}")
    assert load(tmp_path)["step"] == 35
    assert "at step 35 of 35" in train(four_scenes / "db", tmp_path, options)
