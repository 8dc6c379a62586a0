"""What a CPU can show of the way that a step takes on a GPU."""

import pytest
import torch
from torch.overrides import TorchFunctionMode
from training.runs import network_and_batch

from fractaldb_gen.settings.training import resolve
from fractaldb_gen.training.layers import fused
from fractaldb_gen.training.layers.pointnet import SetAbstraction
from fractaldb_gen.training.layers.points import ball_query
from fractaldb_gen.training.learner import Learner
from fractaldb_gen.training.machine import Machine
from fractaldb_gen.training.tasks import backbones_and_tasks

SMALL = {"centres": 32, "proposals": 4, "num_points": 200, "cpu_bfloat16": False}
WAITING = {"item", "tolist", "cpu", "numpy", "nonzero", "unique"}
WAITING |= {"__bool__", "__int__", "__float__", "__index__"}


class Calls(TorchFunctionMode):
    """The names of PyTorch's functions that a block calls."""

    def __init__(self):
        self.names = set()

    def __torch_function__(self, function, _types, arguments=(), options=None):
        self.names.add(function.__name__)
        return function(*arguments, **(options or {}))


@pytest.fixture(autouse=True)
def without_the_cpus_kernels(monkeypatch):
    monkeypatch.setattr(fused, "applies_to", lambda _: False)


@pytest.mark.parametrize(("backbone", "task"), backbones_and_tasks())
def test_a_step_reads_no_tensor_back(presets, task, backbone):
    settings = resolve("cpu", SMALL | {"task": task, "backbone": backbone})
    network, batch = network_and_batch(presets["depth"].folder, settings, training=True)
    learner = Learner(network, Machine(torch.device("cpu"), 0))
    with Calls() as calls:
        learner.step(batch, 0)
    assert "backward" in calls.names
    assert not calls.names & (WAITING | {"cdist"})


def test_compiled_gradients_of_offsets_are_the_plain_ones():
    def gradient(compiled):
        torch.manual_seed(0)
        layer = SetAbstraction(16, [16, 16], 0.4)
        xyz = torch.rand(2, 200, 3) + 4
        centres = xyz[:, :50]
        if compiled:
            layer.compile(backend="aot_eager")
        with torch.autocast("cpu", torch.bfloat16):
            out = layer(xyz, torch.randn(2, 200, 16), centres, ball_query(xyz, centres, 0.4, 8))
        out.backward(torch.randn_like(out))
        return layer.mlp_module.first_conv.weight.grad[:, :3]

    plain = gradient(compiled=False)
    assert (gradient(compiled=True) - plain).norm() < 1e-3 * plain.norm()


def test_a_task_on_every_point_is_compiled_whole_and_once(stores):
    def recording(graph, _inputs):
        graphs.append(graph)
        return graph

    graphs = []
    settings = resolve("cpu", SMALL | {"task": "csc"})
    network, batch = network_and_batch(stores / "hdf5", settings)
    learner = Learner(network, Machine(torch.device("cpu"), 0), compile=True, backend=recording)
    for done in (0, 0.5):
        learner.step(batch, done)
    assert len(graphs) == 1
