"""A new backbone or task is one class and one line in a table, and pairs with all the others."""

import numpy as np
import pytest
import torch
from torch import nn
from training.runs import evaluate, metrics, train

import fractaldb_gen
from fractaldb_gen.training.backbones import BACKBONES
from fractaldb_gen.training.backbones.base import Backbone, Seeds
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.layers.points import pick
from fractaldb_gen.training.tasks import TASKS
from fractaldb_gen.training.tasks.base import Network


class Voxels(Backbone):
    """Each seed's features are those of its voxel. Clouds differ in their number of voxels."""

    channels = 16

    def __init__(self, settings):
        super().__init__(settings)
        self.mlp = nn.Sequential(nn.Linear(3, 16), nn.ReLU(), nn.Linear(16, 16))

    @staticmethod
    def prepare(cloud, settings):
        voxels, owners = np.unique(np.floor(cloud[:, :3] * 4) / 4, axis=0, return_inverse=True)
        return {"points": cloud, "seeds": np.arange(32), "voxels": voxels, "owners": owners[:32]}

    @staticmethod
    def collate(clouds):
        voxels = [cloud.pop("voxels") for cloud in clouds]
        batch = Backbone.collate(clouds)
        batch["owners"] += np.cumsum([0, *map(len, voxels[:-1])])[:, None]
        return batch | {"voxels": np.concatenate(voxels)}

    def forward(self, clouds):
        xyz = pick(clouds["points"][..., :3], clouds["seeds"])
        return Seeds(xyz, self.mlp(clouds["voxels"])[clouds["owners"]])


class TwoViews:
    labels = Labels([])

    def __init__(self, split, settings):
        self.scenes = split.data.source(split.name).scenes
        self.settings = settings

    def __len__(self):
        return len(self.scenes)

    def __getitem__(self, index):
        points = self.scenes[getattr(index, "item", index)].points[:200]
        low = np.column_stack([points, points[:, 2]])
        prepare = BACKBONES[self.settings.backbone].prepare
        return {"low": prepare(low, self.settings), "high": prepare(low + 2, self.settings)}


class WhichIsHigher(Network):
    main_score = "right"
    default_points = 200

    def __init__(self, settings, labels):
        super().__init__(settings, labels)
        self.height = nn.Linear(self.backbone_net.channels, 1)

    @classmethod
    def samples(cls, split, settings, *, training):
        return TwoViews(split, settings)

    def forward(self, batch):
        low, high = (self.backbone_net(batch[view]).features.mean(1) for view in ("low", "high"))
        return (self.height(high) - self.height(low)).float()

    def loss(self, outputs, batch):
        return {"loss": nn.functional.softplus(-outputs).mean()}

    def score(self, feed, labels, *, any_class):
        return {"right": torch.cat([self(batch) > 0 for batch in feed]).float().mean().item()}


@pytest.fixture(autouse=True)
def listed(monkeypatch):
    monkeypatch.setitem(BACKBONES.places, "voxels", f"{__name__}:Voxels")
    monkeypatch.setitem(TASKS.places, "higher", f"{__name__}:WhichIsHigher")


def test_a_new_task_learns_on_a_new_backbone(stores, tmp_path):
    train(stores / "hdf5", tmp_path, "--task higher --backbone voxels --steps 60 --workers 1")
    losses = [row["loss"] for row in metrics(tmp_path) if "loss" in row]
    assert losses[-1] < losses[0] / 5
    assert evaluate(tmp_path, stores / "hdf5") == {"right": 1}
    assert fractaldb_gen.load_network(tmp_path).features(np.eye(3))[1].shape == (32, 16)


@pytest.mark.parametrize(
    ("task", "backbone"), [("detect", "voxels"), ("classify", "voxels"), ("higher", "pointnet2")]
)
def test_old_and_new_pair_and_resume(stores, tmp_path, task, backbone):
    options = f"--task {task} --backbone {backbone} --steps"
    train(stores / "hdf5", tmp_path, f"{options} 2")
    assert "Resuming" in train(stores / "hdf5", tmp_path, f"{options} 3")
    assert TASKS[task].main_score in evaluate(tmp_path / "best.tar", stores / "hdf5")


def test_an_unknown_name_or_another_backbones_weights_are_refused(stores, trained, tmp_path):
    def refusal(options):
        return train(stores / "hdf5", tmp_path, options, status=2)

    assert "Choose from detect, classify" in refusal("--task draw")
    assert "Choose from pointnet2" in refusal("--backbone unet")
    assert "no weights of a voxels backbone" in refusal(f"--backbone voxels --init {trained}")
