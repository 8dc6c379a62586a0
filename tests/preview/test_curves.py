import json

import pytest
from support import refused, run, write_files
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training.runs import metrics, train

from fractaldb_gen.preview import curves


def write_log(folder, lines):
    return write_files(folder, {"metrics.jsonl": "\n".join(lines)})


def test_each_run_has_a_line_in_each_panel_that_it_logged(tmp_path):
    steps = [json.dumps({"step": step, "loss": 1 / step}) for step in range(1, 2001)]
    long = write_log(tmp_path / "long", [*steps, '{"step": 2000, "mIoU": 0.5, "scenes": 3}'])
    untidy = ['\ufeff{"step": 1, "loss": 3.0}\r', "", "my note", "[]", '{"step": 2, "lo']
    short = write_log(tmp_path / "_short $x$", untidy)

    figure = curves.draw([long, short])
    scores, losses = figure.axes
    assert (scores.get_title(), losses.get_title()) == ("val/mIoU", "train/loss")
    assert scores.lines[0].get_xydata().tolist() == [[2000, 0.5]]
    assert losses.lines[0].get_xydata()[0] == pytest.approx([3, 137 / 300])
    assert losses.lines[1].get_xydata().tolist() == [[1, 3]]
    assert len(figure.legends[0].texts) == 2
    run("preview", long, short, "--to", tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def logged(folder, name):
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    return [(event.step, pytest.approx(event.value)) for event in events.Scalars(name)]


def test_tensorboard_has_each_line_once_whenever_it_is_asked_for(stores, tmp_path):
    train(stores / "hdf5", tmp_path, "--steps 2 --validations 1")
    run("preview", tmp_path, "--tensorboard")
    assert [step for step, _ in logged(tmp_path, "train/loss")] in ([2], [1, 2])  # if it is slow
    train(stores / "hdf5", tmp_path, "--steps 4 --validations 1 --tensorboard")
    for prefix, name in ("train", "loss"), ("val", "mAP@0.25"):
        expected = [(line["step"], line[name]) for line in metrics(tmp_path) if name in line]
        assert {2, 4} <= {step for step, _ in expected}
        assert logged(tmp_path, f"{prefix}/{name.replace('@', '_')}") == expected


def test_bad_requests(stores, tmp_path):
    empty = write_log(tmp_path / "run", [])
    to = ["--to", tmp_path / "a.png"]
    assert "Nothing has been logged" in refused("preview", empty, *to)
    assert "no run's folder" in refused("preview", empty, stores / "hdf5", *to)
    assert "Curves take runs" in refused("preview", empty, *to, "--scene", 0)
    assert "--to" in refused("preview", stores / "hdf5")
