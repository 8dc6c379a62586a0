import json
import os
import socket
import subprocess
import sys
import time

import pytest
import torch
from support import refused, run, small, spawn

from fractaldb_gen.settings.training import Training
from fractaldb_gen.training import checkpoints, trainer
from fractaldb_gen.training.network import VoteNet

SMALL_NET = ["--preset", "cpu", "--batch-size", 2, "--centres", 64, "--proposals", 16]
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def load(run_folder):
    return torch.load(run_folder / "checkpoint.tar", weights_only=True)


def metrics(run_folder):
    return [json.loads(line) for line in (run_folder / "metrics.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def trained(stores, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    run(
        "votenet",
        "train",
        stores / "hdf5",
        "--out",
        out,
        *SMALL_NET,
        "--steps",
        44,
        "--device",
        "cpu",
    )
    return out


@pytest.mark.parametrize("device", DEVICES)
def test_it_overfits_a_few_scenes(tmp_path, device):
    """Training and scoring on one export's scenes tests labels, loss and decoding together."""
    small(tmp_path / "db", ["scenes.n=4", "scenes.val=0", "scenes.lambda=2"])
    run("export", "votenet", tmp_path / "db", "--to", tmp_path / "sun")
    (tmp_path / "sun/fractal_val").rmdir()
    (tmp_path / "sun/fractal_val").symlink_to("fractal_train")
    options = "--batch-size 4 --steps 200 --learning-rate 0.004 --class-weight 0.1 --no-augment"
    data, out, place = tmp_path / "sun", tmp_path / "run", ["--device", device]
    line = [*SMALL_NET, *options.split(), "--num-points", 1000, "--no-compile", *place]
    run("votenet", "train", data, "--out", out, *line)
    scores = json.loads(run("votenet", "evaluate", out, data, "--json", *place).stdout)
    assert scores["mAP@0.25"] > 0.9 and scores["mAP@0.5"] > 0.7
    assert metrics(tmp_path / "run")[-1]["mAP@0.25"] == scores["mAP@0.25"]


def test_a_killed_run_resumes_to_the_same_weights(stores, trained, tmp_path):
    line = [
        "votenet",
        "train",
        stores / "hdf5",
        "--out",
        tmp_path,
        *SMALL_NET,
        "--steps",
        44,
        "--device",
        "cpu",
    ]
    job = spawn(*line, "--save-every", 0)
    while not (tmp_path / "checkpoint.tar").exists():
        assert job.poll() is None, job.communicate()
        time.sleep(0.005)
    job.kill()
    job.communicate()
    assert load(tmp_path)["step"] < 44
    assert "Resuming" in run(*line).stderr
    torch.testing.assert_close(
        load(tmp_path)["model_state_dict"], load(trained)["model_state_dict"], rtol=0, atol=0
    )
    steps = [row["step"] for row in metrics(tmp_path) if "loss" in row]
    assert steps == sorted(set(steps)) and steps[-1] == 44
    assert "batch_size = 2, not 4" in refused(*line, "--batch-size", 4)
    assert "other data" in refused(*line[:2], stores / "walls", *line[3:])


def test_two_processes_train_one_model(stores, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", 2]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", port, "-m", "fractaldb_gen"]
    line = [
        "votenet",
        "train",
        stores / "recipe",
        *SMALL_NET,
        "--epochs",
        1,
        "--endless",
        "--device",
        "cpu",
    ]
    done = subprocess.run(
        list(map(str, [*torchrun, *line, "--out", tmp_path])),
        capture_output=True,
        text=True,
        timeout=200,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("mAP@0.25") == 1
    assert (load(tmp_path)["step"], load(tmp_path)["epoch"]) == (6, 1)


def test_classification_learns_and_its_backbone_starts_a_detector(stores, tmp_path):
    small(tmp_path / "db", ["instances.per_category=80", "instances.val=10"])
    options = (
        "--task classify --batch-size 8 --steps 100 --num-points 128 --no-augment --no-compile"
    )
    run("votenet", "train", tmp_path / "db", "--out", tmp_path / "a", *SMALL_NET, *options.split())
    scores = run("votenet", "evaluate", tmp_path / "a", tmp_path / "db", "--json").stdout
    assert json.loads(scores)["accuracy"] > 0.6, "chance is 1 in 6"
    line = [
        "votenet",
        "train",
        stores / "hdf5",
        *SMALL_NET,
        "--steps",
        1,
        "--init",
        tmp_path / "a/checkpoint.tar",
    ]
    assert (
        "fresh weights: vgen, pnet." in run(*line, "--out", tmp_path / "b", "--no-compile").stderr
    )
    name = "backbone_net.sa2.mlp_module.layer1.conv.weight"
    torch.testing.assert_close(
        *(load(tmp_path / x)["model_state_dict"][name] for x in "ab"), atol=1e-3, rtol=0
    )
    assert "width 1, not 2" in refused(*line, "--out", tmp_path / "c", "--width", 2)


@pytest.mark.parametrize(("target", "outputs"), [("sunrgbd", 79), ("scannet", 97)])
def test_convert_loads_strictly_as_the_original_does(trained, tmp_path, target, outputs):
    run("votenet", "convert", trained, "--target", target, "--to", tmp_path / "checkpoint.tar")
    checkpoint, network = load(tmp_path), VoteNet(Training(), checkpoints.HEADS[target])
    network.load_state_dict(checkpoint["model_state_dict"])
    optimizer = torch.optim.Adam(network.parameters())
    optimizer.load_state_dict(checkpoint["optimizer_state_dict"])
    assert set(checkpoint) == {"epoch", "loss", "model_state_dict", "optimizer_state_dict"}
    assert (
        checkpoint["epoch"] == 0
        and not optimizer.state
        and len(optimizer.param_groups[0]["params"]) == 77
    )
    assert len(network.pnet.conv3.bias) == outputs
    assert torch.equal(
        network.vgen.conv3.weight, load(trained)["model_state_dict"]["vgen.conv3.weight"]
    )
    assert "exists" in refused(
        "votenet", "convert", trained, "--target", target, "--to", tmp_path / "checkpoint.tar"
    )


def test_convert_for_csc(trained, tmp_path):
    run("votenet", "convert", trained, "--target", "csc", "--to", tmp_path / "checkpoint.tar")
    backbone = VoteNet(Training(height=False), checkpoints.HEADS["scannet"]).backbone_net
    backbone.load_state_dict(load(tmp_path)["state_dict"])
    whole = load(trained)["model_state_dict"]["backbone_net.sa1.mlp_module.layer0.conv.weight"]
    assert torch.equal(backbone.sa1.mlp_module.layer0.conv.weight, whole[:, :3])


@pytest.mark.parametrize(
    "content", [b"", b"not a checkpoint", {"a": 1}, {"code": print}, {"state_dict": 1}]
)
def test_a_bad_checkpoint_is_refused(stores, tmp_path, content):
    path = tmp_path / "bad.tar"
    path.write_bytes(content) if isinstance(content, bytes) else torch.save(content, path)
    assert "bad.tar" in refused("votenet", "evaluate", path, stores / "hdf5")


def test_the_schedules_are_the_originals():
    epochs = [0, 19, 20, 79, 80, 120, 179]
    rates = [trainer.learning_rate(Training(), epoch / 180) for epoch in epochs]
    assert rates == pytest.approx([4e-3] * 4 + [4e-4, 4e-5, 4e-6])
    assert [trainer.norm_momentum(e / 180) for e in epochs] == [
        0.5 / 2 ** (e // 20) for e in epochs
    ]


def test_a_brief_run_ends_with_a_brief_score(stores, tmp_path):
    line = ["votenet", "train", stores / "hdf5", "--out", tmp_path, *SMALL_NET, "--device", "cpu"]
    assert "Scoring 2 of 5" in run(*line, "--steps", 1).stderr
    assert metrics(tmp_path)[-1]["scenes"] == 2
    assert "Resuming at step 1 of 3" in run(*line, "--steps", 3).stderr
    assert metrics(tmp_path)[-1]["scenes"] == 5
