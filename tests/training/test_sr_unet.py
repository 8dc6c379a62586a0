"""SR-UNet as PointContrast and CSC have it: its names and shapes, and their files."""

import collections
import sys
import types
import typing

import pytest
import torch
from support import refused, run
from torch.testing import assert_close
from training.runs import evaluate, load, train, weights

from fractaldb_gen.settings.training import Training
from fractaldb_gen.training import checkpoints
from fractaldb_gen.training.backbones.sr_unet import SrUnet
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.tasks.detect.network import VoteNet

SPARSE = "--backbone sr-unet --steps 1 --validations 0"
FULL = Training(backbone="sr-unet", height=False)


def test_the_full_network_has_the_originals_names_and_shapes():
    with torch.device("meta"):
        net = SrUnet(FULL).net
    state = net.state_dict()
    assert sum(parameter.numel() for parameter in net.parameters()) == 37_869_536
    assert (len(state), len(list(net.parameters()))) == (374, 188)
    expected = {
        "conv0p1s1.kernel": (27, 3, 32),
        "bn0.bn.running_var": (32,),
        "conv4p8s2.kernel": (8, 128, 128),
        "block2.0.downsample.0.kernel": (32, 64),
        "block2.0.downsample.1.bn.weight": (64,),
        "block4.5.norm2.bn.bias": (256,),
        "convtr4p16s2.kernel": (8, 256, 256),
        "block5.0.conv1.kernel": (27, 384, 256),
        "convtr7p2s2.kernel": (8, 96, 96),
        "bntr7.bn.weight": (96,),
        "final.kernel": (96, 256),
        "final.bias": (1, 256),
    }
    assert {name: state[name].shape for name in expected} == expected


@pytest.mark.parametrize("task", ["detect", "classify"])
def test_a_resumed_run_has_an_unbroken_ones_weights(stores, tmp_path, task):
    options = f"--backbone sr-unet --task {task} --schedule votenet --validations 0 --workers 1"
    train(stores / "hdf5", tmp_path / "a", f"{options} --steps 2")
    train(stores / "hdf5", tmp_path / "b", f"{options} --steps 1")
    train(stores / "hdf5", tmp_path / "b", f"{options} --steps 2")
    assert_close(weights(tmp_path / "a"), weights(tmp_path / "b"), rtol=0, atol=0)
    assert evaluate(tmp_path / "a", stores / "hdf5")


def test_convert_gives_the_originals_the_net_alone_and_init_reads_it_back(tmp_path):
    settings = Training(backbone="sr-unet")
    ours = VoteNet.seeded(settings, Labels(["a"]))
    entries = checkpoints.describe(ours) | {"model_state_dict": ours.state_dict()}
    torch.save(entries, tmp_path / "ours.tar")
    for target in ("pointcontrast", "csc"):
        line = ["votenet", "convert", tmp_path / "ours.tar", "--target", target]
        assert "height input was dropped" in run(*line, "--to", tmp_path / target).stdout
    state = load(tmp_path, "csc")["state_dict"]
    SrUnet(FULL).net.load_state_dict(state)

    again = VoteNet.seeded(Training(backbone="sr-unet", seed=1), Labels(["a"]))
    report = checkpoints.start_from(checkpoints.load(tmp_path / "pointcontrast"), again)
    assert report.endswith("fresh weights: vgen, pnet.")
    ours.backbone_net.net.conv0p1s1.kernel.data[:, 3] = 0
    assert_close(again.backbone_net.state_dict(), ours.backbone_net.state_dict())


def test_a_file_with_a_hydra_config_is_read_without_it(stores, tmp_path, monkeypatch):
    module = types.ModuleType("omegaconf.dictconfig")
    module.DictConfig = type("DictConfig", (), {"__module__": module.__name__})
    config = module.DictConfig()
    config.metadata = {"type": typing.Any, "cache": collections.defaultdict(dict)}
    state = SrUnet(Training(unet="narrow", height=False)).net.state_dict()
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "omegaconf", types.ModuleType("omegaconf"))
        patch.setitem(sys.modules, module.__name__, module)
        checkpoints.save({"state_dict": state, "config": config}, tmp_path / "theirs.pth")
    to = ["--target", "from-minkowski-0.4", "--to", tmp_path / "known.pth"]
    run("votenet", "convert", tmp_path / "theirs.pth", *to)
    said = train(stores / "hdf5", tmp_path / "run", f"{SPARSE} --init {tmp_path}/known.pth")
    assert "fresh weights: vgen, pnet." in said
    assert "give its --voxel" in said


def test_init_keeps_the_checkpoints_voxels_unless_others_are_given(stores, tmp_path):
    def started(name, options=""):
        options = f"{SPARSE} --init {tmp_path}/first {options}"
        said = train(stores / "hdf5", tmp_path / name, options)
        return load(tmp_path / name)["settings"]["voxel"], " ".join(said.split())

    train(stores / "hdf5", tmp_path / "first", f"{SPARSE} --voxel 0.2")
    voxel, said = started("kept")
    assert voxel == 0.2
    assert "0.2 m, as in the checkpoint" in said
    assert started("kept", "--steps 2")[0] == 0.2
    voxel, said = started("changed", "--voxel 0.1")
    assert voxel == 0.1
    assert "0.1 m, and the checkpoint's were 0.2 m" in said


def test_other_forms_are_refused(stores, trained, tmp_path):
    train(stores / "hdf5", tmp_path / "narrow", SPARSE)
    wider = f"{SPARSE} --width 2 --init {tmp_path}/narrow"
    assert "other channels" in train(stores / "hdf5", tmp_path / "wider", wider, status=2)
    to = ["--target", "pointcontrast", "--to", tmp_path / "out"]
    assert "Only --unet full" in refused("votenet", "convert", tmp_path / "narrow", *to)
    assert "no weights of an sr-unet" in refused("votenet", "convert", trained, *to)
