"""SR-UNet's weights to and from both versions of MinkowskiEngine."""

import pytest
import torch
from support import refused, run
from torch.testing import assert_close
from training.runs import load, train

from fractaldb_gen.settings.training import Training
from fractaldb_gen.training import checkpoints, convert
from fractaldb_gen.training.backbones.sr_unet import SrUnet
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.layers.unet import NARROW
from fractaldb_gen.training.tasks.detect.network import VoteNet

SETTINGS = Training(backbone="sr-unet", unet="narrow", height=False)
BLOCK = "block3.0.conv2.kernel"
CENTRE_AND_NEXT_ALONG_X = {"0.4": [0, 2], "0.5": [13, 14]}  # rows of a block's kernel


@pytest.fixture
def theirs(tmp_path):
    state = SrUnet(SETTINGS).net.state_dict()
    torch.save({"state_dict": state}, tmp_path / "theirs.pth")
    return state


def converted(source, target):
    to = source.with_name(target)
    run("votenet", "convert", source, "--target", target, "--to", to)
    return to


def test_a_file_that_names_no_version_is_refused_with_both(stores, theirs, tmp_path):
    options = f"--backbone sr-unet --steps 1 --init {tmp_path}/theirs.pth"
    to = ["--target", "csc", "--to", tmp_path / "out"]
    for said in (
        train(stores / "hdf5", tmp_path / "run", options, status=2),
        refused("votenet", "convert", tmp_path / "theirs.pth", *to),
    ):
        assert "from-minkowski-0.4" in said
        assert "from-minkowski-0.5" in said


@pytest.mark.parametrize("version", ["0.4", "0.5"])
def test_each_offset_keeps_its_matrix(theirs, tmp_path, version):
    known = converted(tmp_path / "theirs.pth", f"from-minkowski-{version}")
    network = VoteNet.seeded(SETTINGS, Labels(["a"]))
    checkpoints.start_from(checkpoints.load(known), network)
    ours = network.backbone_net.net.state_dict()
    rows = CENTRE_AND_NEXT_ALONG_X
    assert_close(ours[BLOCK][rows["0.4"]], theirs[BLOCK][rows[version]])

    moved = {name for name in theirs if not torch.equal(ours[name], theirs[name])}
    of_blocks = {name for name in theirs if name.endswith((".conv1.kernel", ".conv2.kernel"))}
    assert moved == (of_blocks if version == "0.5" else set())


def test_weights_go_from_one_version_to_the_other_and_back(theirs, tmp_path, monkeypatch):
    monkeypatch.setattr(convert, "FULL", NARROW)  # a full one's file has 150 MB
    for_0_5 = converted(converted(tmp_path / "theirs.pth", "from-minkowski-0.4"), "minkowski-0.5")
    kernel, rows = load(tmp_path, for_0_5.name)["state_dict"][BLOCK], CENTRE_AND_NEXT_ALONG_X
    assert_close(kernel[rows["0.5"]], theirs[BLOCK][rows["0.4"]])
    assert_close(load(tmp_path, converted(for_0_5, "pointcontrast").name)["state_dict"], theirs)

    to = ["--target", "from-minkowski-0.4", "--to", tmp_path / "out"]
    assert "order of MinkowskiEngine 0.5" in refused("votenet", "convert", for_0_5, *to)
