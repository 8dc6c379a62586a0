"""A checkpoint names its inputs, and its first layer is carried over by those names."""

import pytest
import torch
from support import run
from training.runs import load

from fractaldb_gen.settings.training import Training
from fractaldb_gen.training import checkpoints
from fractaldb_gen.training.checkpoints import POINTNET_STEM
from fractaldb_gen.training.convert import sunrgbd_labels
from fractaldb_gen.training.tasks.detect.network import VoteNet


def test_a_run_names_them_and_an_older_one_has_them_in_its_settings(trained, tmp_path):
    entries = load(trained)
    assert entries.pop("inputs") == {"xyz": 3, "height": 1}
    torch.save(entries, tmp_path / "old.tar")
    assert checkpoints.load(tmp_path / "old.tar").inputs == {"xyz": 3, "height": 1}


@pytest.mark.parametrize(
    ("channels", "named", "height_row", "dropped"),
    [
        (3, None, None, None),
        (4, None, 3, None),
        (6, None, None, "colours"),  # the original VoteNet's --use_color --no_height
        (7, None, 6, "colours"),
        (4, {"xyz": 3, "intensity": 1}, None, "intensity"),
    ],
)
def test_only_a_heights_weights_become_a_heights(tmp_path, channels, named, height_row, dropped):
    network = VoteNet.seeded(Training(), sunrgbd_labels())
    stem = torch.arange(64.0 * channels).reshape(64, channels, 1, 1)
    entries = {"model_state_dict": network.state_dict() | {POINTNET_STEM: stem}}
    torch.save(entries | ({"inputs": named} if named else {}), tmp_path / "theirs.tar")

    report = checkpoints.start_from(checkpoints.load(tmp_path / "theirs.tar"), network)
    height = stem[:, [height_row]] if height_row else torch.zeros(64, 1, 1, 1)
    assert torch.equal(network.state_dict()[POINTNET_STEM], torch.cat([stem[:, :3], height], 1))
    assert f"Its {dropped} input was dropped" in report if dropped else "dropped" not in report

    line = ["votenet", "convert", tmp_path / "theirs.tar", "--target", "sunrgbd"]
    said = run(*line, "--to", tmp_path / "out.tar").stdout
    assert ("--no_height" in said) == (height_row is None)
