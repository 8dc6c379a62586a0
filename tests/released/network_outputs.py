"""Read a run through the names that release 0.2's manual shows."""

import torch

import fractaldb_gen

_KEPT_ROWS = 32  # of the features, which would else be the most of an archive


def outputs_of(run, data, detect=lambda network, points: network.detect(points)):
    """All that a run's network answers for one scene, as arrays by name."""
    network = fractaldb_gen.load_network(run)
    points = fractaldb_gen.open(data).scenes("val")[0].points
    rows, features = network.features(points)
    outputs = {"rows": rows, "features": features[:_KEPT_ROWS].detach().numpy()}
    outputs["class_names"] = network.class_names
    if network.settings.task == "detect":
        outputs["boxes"], outputs["labels"], outputs["scores"] = detect(network, points)
    if network.settings.task == "segment":
        outputs["segments"] = network.segment(points)
    return outputs


def last_loss(run):
    return torch.load(f"{run}/checkpoint.tar")["loss"]


def weight_changes(run, later):
    """By learnt tensor: how far its first number moved between two checkpoints."""
    old, new = (torch.load(f"{path}/checkpoint.tar")["model_state_dict"] for path in (run, later))
    learnt = [name for name in old if name.endswith(("weight", "bias", "kernel"))]
    return {name: (new[name] - old[name]).flatten()[0].item() for name in learnt}
