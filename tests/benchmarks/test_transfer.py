"""The rules that make the transfer benchmark fair. Its runs here are a few steps long."""

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from support import make_scan, stamps

from benchmarks.transfer import __main__ as command
from benchmarks.transfer import study
from fractaldb_gen.settings.training import resolve


def write_rooms(folder, split, count):
    (folder / split).mkdir(parents=True)
    for i in range(count):
        box = [i % 3, 1, 0.5, 2, 1, 1, 0.2]
        np.save(folder / split / f"{i}.npy", make_scan(f"{split}{i}", [box], [0]).points)
        (folder / split / f"{i}.txt").write_text(" ".join(map(str, box)) + " sofa\n")


def test_scratch_gets_all_the_steps_and_a_second_command_trains_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(study, "RATES", (0.001,))
    monkeypatch.setattr(study, "_FIRST_RATES", dict.fromkeys(study._FIRST_RATES, (0.001,)))
    write_rooms(tmp_path / "rooms", "train", 10)
    write_rooms(tmp_path / "rooms", "val", 2)
    line = f"{tmp_path}/rooms --work {tmp_path}/work --preset tiny --seeds 1 --workers 1"
    line += " --pretrain-steps 2 --finetune-steps 1"

    first = CliRunner().invoke(command.main, line, catch_exceptions=False)
    assert first.exit_code == 0, first.output
    for row in ("none, any class | tiny", "a tenth | scratch | 0.001", "all | tiny | 0.001"):
        assert f"| {row} |" in first.stdout
    runs = [torch.load(path) for path in tmp_path.glob("work/runs/*/checkpoint.tar")]
    on_scans = [run for run in runs if run["class_names"] == ["sofa"]]
    assert {(bool(run["init"]), run["step"]) for run in on_scans} == {(True, 1), (False, 3)}
    assert not any(run["settings"]["validations"] for run in runs)

    before = stamps(tmp_path / "work")
    second = CliRunner().invoke(command.main, line, catch_exceptions=False)
    assert second.stdout == first.stdout
    assert stamps(tmp_path / "work") == before


def test_rates_are_chosen_on_frames_that_were_not_trained_on(tmp_path, monkeypatch):
    """Each start has its best rate outside its first three, on opposite sides."""
    peaks = {True: 0.0001, False: 0.03}
    trials = []

    def score_by_rate(given, _workers):
        trials.extend(given)
        return {t: {"mAP@0.25": -abs(np.log(t.run.rate / peaks[bool(t.run.init)]))} for t in given}

    monkeypatch.setattr(study, "run_all", score_by_rate)
    monkeypatch.setattr(study.Study, "_frames", 229)
    tried = study.Study(tmp_path, tmp_path, ("paper",), 30, 10, 20, 3, None)._try_rates()

    assert {cell.start: study.best_rate(rates) for cell, rates in tried.items()} == {
        "scratch": 0.03,
        "paper": 0.0001,
    }
    for trial in trials:
        assert len(trial.held_out) == pytest.approx(229 / 5, abs=1)
        fine_tuning = 1 if len(trial.run.rows) == 23 else 10
        assert trial.run.steps == (fine_tuning if trial.run.init else 20)
        assert not set(trial.held_out) & set(trial.run.rows)
        assert len(trial.run.rows) in (23, 229 - len(trial.held_out))


@pytest.mark.parametrize("trainer", ["cpu-finetune", "cpu-sparse", "cpu-segment"])
def test_every_start_has_the_network_that_the_scans_are_learnt_by(tmp_path, trainer):
    presets = ("depth scenes.points=4096", "depth scenes.points=4096 task=csc")
    plan = study.Study(tmp_path, tmp_path, presets, 30, 10, 20, 1, None, trainer)
    on_scans = resolve(trainer, {})
    runs = [plan._pretraining(preset, 0) for preset in presets]

    assert [run.task for run in runs] == [on_scans.task, "csc"]
    assert runs[0].data == runs[1].data
    for run in runs:
        settings = resolve(run.preset, run.settings)
        for name in ("backbone", "voxel", "unet", "width", "height"):
            assert getattr(settings, name) == getattr(on_scans, name)
