import pytest
import torch
from support import refused, run
from torch.testing import assert_close
from training.runs import load, train, weights

from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.backbones.pointnet2 import PointNet2


def original_backbone(inputs):
    """The names and shapes in the original's state dict, in its order."""
    yield from shared_mlp("sa1.mlp_module", inputs, 64, 64, 128)
    yield from shared_mlp("sa2.mlp_module", 131, 128, 128, 256)
    yield from shared_mlp("sa3.mlp_module", 259, 128, 128, 256)
    yield from shared_mlp("sa4.mlp_module", 259, 128, 128, 256)
    yield from shared_mlp("fp1.mlp", 512, 256, 256)
    yield from shared_mlp("fp2.mlp", 512, 256, 256)


def original_votenet(outputs):
    yield from ((f"backbone_net.{name}", shape) for name, shape in original_backbone(4))
    yield from three_layers("vgen", 256, 259)
    yield from shared_mlp("pnet.vote_aggregation.mlp_module", 259, 128, 128, 128)
    yield from three_layers("pnet", 128, outputs)


def norm(name, width):
    for part in "weight", "bias", "running_mean", "running_var":
        yield f"{name}.{part}", (width,)
    yield f"{name}.num_batches_tracked", ()


def shared_mlp(name, *widths):
    for i in range(len(widths) - 1):
        yield f"{name}.layer{i}.conv.weight", (widths[i + 1], widths[i], 1, 1)
        yield from norm(f"{name}.layer{i}.bn.bn", widths[i + 1])


def three_layers(name, width, last):
    for i, outputs in enumerate([width, width, last], 1):
        yield f"{name}.conv{i}.weight", (outputs, width, 1)
        yield f"{name}.conv{i}.bias", (outputs,)
    yield from norm(f"{name}.bn1", width)
    yield from norm(f"{name}.bn2", width)


def shapes(state):
    return [(name, tuple(tensor.shape)) for name, tensor in state.items()]


def convert(source, target, folder):
    run("votenet", "convert", source, "--target", target, "--to", folder / "checkpoint.tar")
    return load(folder)


@pytest.mark.parametrize(("target", "outputs"), [("sunrgbd", 79), ("scannet", 97)])
def test_it_has_all_that_the_original_loads_strictly(trained, tmp_path, target, outputs):
    converted = convert(trained, target, tmp_path)
    assert set(converted) == {"epoch", "loss", "model_state_dict", "optimizer_state_dict"}
    assert converted["epoch"] == 0
    state = converted["model_state_dict"]
    assert shapes(state) == list(original_votenet(outputs))
    assert len(state) == 146
    assert torch.equal(state["vgen.conv3.weight"], weights(trained)["vgen.conv3.weight"])

    optimizer = torch.optim.Adam([torch.zeros(1) for _ in range(77)])
    optimizer.load_state_dict(converted["optimizer_state_dict"])
    assert not optimizer.state
    line = ["votenet", "convert", trained, "--target", target, "--to", tmp_path / "checkpoint.tar"]
    assert "exists" in refused(*line)


def test_a_size_is_rewritten_for_the_originals_template_or_left_out(overfit, tmp_path):
    source = load(overfit())
    old = source["model_state_dict"]["pnet.conv3.bias"]
    beds_size = torch.tensor(source["templates"][0]) * (1 + old[35:38])

    bias = convert(overfit(), "sunrgbd", tmp_path / "a")["model_state_dict"]["pnet.conv3.bias"]
    assert_close(torch.tensor([2.114256, 1.620300, 0.927272]) * (1 + bias[39:42]), beds_size)
    assert_close(bias[69:][[0, 7, 3]], old[53:][[0, 1, 5]])  # bed, night stand and chair

    bias = convert(overfit(), "scannet", tmp_path / "b")["model_state_dict"]["pnet.conv3.bias"]
    assert not torch.isin(bias[25:79], old).any()
    assert bias.isfinite().all()
    assert bias[79 + 1] == old[53]  # bed


def test_csc_gets_the_backbone_without_height_and_init_reads_it(stores, trained, tmp_path):
    state = convert(trained, "csc", tmp_path)["state_dict"]
    assert shapes(state) == list(original_backbone(3))
    name = "sa1.mlp_module.layer0.conv.weight"
    assert torch.equal(state[name], weights(trained)[f"backbone_net.{name}"][:, :3])
    options = f"--steps 1 --no-height --init {tmp_path}/checkpoint.tar"
    assert "fresh weights: vgen, pnet." in train(stores / "hdf5", tmp_path / "run", options)


@pytest.mark.parametrize(("target", "classes", "bins"), [("", 10, 12), ("-scannet", 18, 1)])
def test_mmdet3d_gets_every_tensor_under_its_names(trained, tmp_path, target, classes, bins):
    state = convert(trained, f"mmdet3d{target}", tmp_path)["state_dict"]
    assert len(state) == 148
    assert state["bbox_head.conv_pred.conv_cls.weight"].shape == (2 + classes, 128, 1)
    assert state["bbox_head.conv_pred.conv_reg.bias"].shape == (3 + 2 * bins + 4 * classes,)
    for theirs, ours in {
        "backbone.FP_modules.1.mlps.layer0.bn.bias": "backbone_net.fp2.mlp.layer0.bn.bn.bias",
        "backbone.SA_modules.3.mlps.0.layer2.conv.weight": (
            "backbone_net.sa4.mlp_module.layer2.conv.weight"
        ),
        "bbox_head.vote_module.vote_conv.1.bn.running_var": "vgen.bn2.running_var",
        "bbox_head.vote_module.conv_out.weight": "vgen.conv3.weight",
        "bbox_head.conv_pred.shared_convs.layer0.conv.bias": "pnet.conv1.bias",
    }.items():
        assert torch.equal(state[theirs], weights(trained)[ours])


def test_mmdet3ds_headings_turn_the_other_way(overfit, tmp_path):
    ours = convert(overfit(), "sunrgbd", tmp_path / "a")["model_state_dict"]["pnet.conv3.bias"]
    state = convert(overfit(), "mmdet3d", tmp_path / "b")["state_dict"]
    theirs = state["bbox_head.conv_pred.conv_reg.bias"]

    def directions(rows, sign):
        """By each bin's score, where its heading points."""
        angles = sign * (2 * torch.arange(12) + rows[12:24]) * torch.pi / 12
        return torch.polar(torch.ones(12), angles)[rows[:12].argsort()]

    assert_close(directions(theirs[3:], 1), directions(ours[5:], -1))
    assert_close(theirs[27:], ours[29:69])


def test_width_multiplies_the_channels():
    assert shapes(PointNet2(Training(width=2)).state_dict())[12][1] == (256, 128, 1, 1)
