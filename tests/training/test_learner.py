import copy

import pytest
import torch
from training.runs import DEVICES, network_and_batch

from fractaldb_gen import UsageError
from fractaldb_gen.settings.training import FIRST_RECIPE, PRESETS, Training, resolve
from fractaldb_gen.training.learner import Learner, learning_rate, norm_momentum
from fractaldb_gen.training.machine import Machine
from fractaldb_gen.training.muon import orthogonalised

EPOCHS = [0, 19, 20, 79, 80, 120, 179]
SMALL = {"centres": 64, "proposals": 16, "num_points": 500}


class OlderCard(Machine):
    def product_type(self, *, cpu_bfloat16):
        return torch.float16


def test_the_schedules_are_the_originals():
    def rates(settings):
        return [learning_rate(settings, epoch / 180) for epoch in EPOCHS]

    def momenta(settings):
        return [norm_momentum(settings, epoch / 180) for epoch in EPOCHS]

    assert rates(Training()) == pytest.approx([4e-3] * 4 + [4e-4, 4e-5, 4e-6])
    assert rates(resolve("sunrgbd-scratch", {})) == pytest.approx([8e-3] * 5 + [8e-4, 8e-5])
    assert momenta(Training()) == [0.1] * 7
    assert momenta(Training(**FIRST_RECIPE)) == [0.5 / 2 ** (epoch // 20) for epoch in EPOCHS]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_given_rate_wins_and_init_never_raises_one(preset):
    assert resolve(preset, {"learning_rate": 0.5}, with_init=True).learning_rate == 0.5
    assert resolve(preset, {}, with_init=True).learning_rate <= resolve(preset, {}).learning_rate


def test_steps_replace_a_presets_epochs():
    assert resolve("scannet", {"steps": 5}).epochs is None
    with pytest.raises(UsageError, match="not both"):
        resolve("scannet", {"steps": 5, "epochs": 5})


@pytest.mark.parametrize("clip_norm", [0, 10])
def test_the_gradient_is_clipped(stores, clip_norm):
    network, batch = network_and_batch(stores / "hdf5", Training(**SMALL, clip_norm=clip_norm))
    Learner(network, Machine(torch.device("cpu"), 0)).step(batch, 0)
    length = torch.cat([weight.grad.flatten() for weight in network.parameters()]).norm()
    assert length == pytest.approx(10, rel=1e-3) if clip_norm else length > 20


def test_weight_decay_is_apart_from_the_gradient(stores):
    def weight_after_a_step(decay):
        settings = Training(**SMALL, learning_rate=0.01, weight_decay=decay)
        network, batch = network_and_batch(stores / "hdf5", settings)
        Learner(network, Machine(torch.device("cpu"), 0)).step(batch, 0)
        return network.vgen.bn1.weight  # it starts at 1

    difference = weight_after_a_step(0) - weight_after_a_step(0.5)
    assert difference.tolist() == pytest.approx([0.005] * 256, rel=1e-3)


@pytest.mark.parametrize("device", DEVICES)
def test_the_float16_scaler_is_saved(stores, device):
    host = OlderCard(torch.device(device), 0)
    network, batch = network_and_batch(stores / "hdf5", Training(**SMALL), device)
    learner = Learner(network, host)
    learner.scaler = torch.amp.GradScaler(device, init_scale=2.0**30)
    # The CPU has no kernels for float16, so there only the scaler is tried.
    learner._autocast = torch.autocast(device, torch.float16, enabled=device == "cuda")
    assert learner.step(batch, 0)["loss"].isfinite()

    resumed = Learner(network, host)
    resumed.load_state(learner.state())
    assert resumed.scaler.get_scale() == learner.scaler.get_scale() > 2.0**20


@pytest.mark.parametrize("shape", [(64, 131), (131, 64), (64, 576)])
def test_orthogonalising_keeps_a_matrixs_directions_and_evens_their_lengths(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    lengths = left.T @ orthogonalised(matrix) @ right.T
    assert lengths.diag().tolist() == pytest.approx([1] * 64, abs=0.35)
    assert (lengths - lengths.diag().diag()).abs().max() < 1e-4


@pytest.mark.parametrize("scaled", [False, True])
def test_muon_learns_and_a_restored_one_takes_the_same_step(stores, scaled):
    def learner_and_batch():
        settings = Training(**SMALL, optimiser="muon", learning_rate=0.002)
        network, batch = network_and_batch(stores / "hdf5", settings)
        learner = Learner(network, Machine(torch.device("cpu"), 0))
        learner.scaler = torch.amp.GradScaler("cpu", init_scale=64.0, enabled=scaled)
        return learner, batch

    learner, batch = learner_and_batch()
    before = copy.deepcopy(learner.network.state_dict())
    votes = torch.stack([learner.step(batch, 0)["vote"] for _ in range(15)])
    assert votes[-5:].mean() < 0.9 * votes[0]  # the other terms jump as proposals meet objects
    assert not any(torch.equal(before[name], p) for name, p in learner.network.named_parameters())

    restored, _ = learner_and_batch()
    restored.load_state(copy.deepcopy(learner.state()))
    for each in (learner, restored):
        each.step(batch, 0)
    torch.testing.assert_close(restored.network.state_dict(), learner.network.state_dict())


def test_the_offset_gain_changes_only_the_weights_of_offsets(stores):
    plain, _ = network_and_batch(stores / "hdf5", Training(**SMALL))
    stressed, _ = network_and_batch(stores / "hdf5", Training(**SMALL, offset_gain=4))
    expected = plain.state_dict()
    for level in (2, 3, 4):
        expected[f"backbone_net.sa{level}.mlp_module.layer0.conv.weight"][:, :3] *= 4
    torch.testing.assert_close(stressed.state_dict(), expected)
