"""Write version-2-runs.tar.xz: a run of each backbone and task, by release 0.2, commit fdb8c10.

Run it with that commit installed, and never with a later one: the archive is the evidence.
Beside each run is an .npz of its outputs. `expected.json` has its command, scores and next step.
"""

import itertools
import json
import shutil

import numpy as np
import torch
from network_outputs import last_loss, outputs_of, weight_changes
from writing import archiving, command

BACKBONES = {
    "pointnet2": "--preset cpu --centres 64",
    "sr-unet": "--preset cpu-sparse --centres 32 --voxel 0.15",
}
TASKS = ["detect", "classify", "segment", "pointcontrast", "csc", "fac"]
SMALL = (
    "--batch-size 2 --num-points 256 --proposals 8 --norm-momentum 0.9 --validations 0 "
    "--device cpu --no-cpu-bfloat16 --workers 0 --threads 1 --seed 1"
)
ROOMS = (
    "categories.n=12 categories.points=256 instances.per_category=2 instances.val=1 "
    "scenes.n=6 scenes.val=2 scenes.points=1000"
)
LIVE_EVERY = 16  # channels


def thinned_start(train):
    """A checkpoint whose weights are nearly all zero and stay so, which lets it be compressed.

    A channel whose norm gives zero gets no gradient. One step shows which weights that leaves idle.
    """
    command(f"{train} --steps 1 --out fresh")
    start = torch.load("fresh/checkpoint.tar")
    weights = start["model_state_dict"]
    norms = [name.removesuffix("running_var") for name in weights if name.endswith("running_var")]
    for norm, part in itertools.product(norms, ("weight", "bias")):
        tensor = weights[norm + part]
        tensor[torch.arange(len(tensor)) % LIVE_EVERY > 0] = 0
    torch.save(start, "fresh/checkpoint.tar")

    command(f"{train} --steps 1 --weight-decay 0 --init fresh --out stepped")
    for name, stepped in torch.load("stepped/checkpoint.tar")["model_state_dict"].items():
        if "running_var" not in name:
            weights[name][weights[name] == stepped] = 0
    torch.save(start, "fresh/checkpoint.tar")
    return "fresh"


def write_run(name, train):
    command(f"{train} --steps 3 --learning-rate 0.01 --init {thinned_start(train)} --out {name}")
    outputs = outputs_of(name, "rooms")
    assert outputs["features"].std(axis=0).max() > 0.01, f"{name} ignores its input. Change --seed."
    np.savez(name, **outputs)

    shutil.copytree(name, "longer")
    command(f"{train} --steps 4 --out longer")
    command(f"{train} --steps 1 --init {name} --out next")
    losses = {"loss_at_step_4": last_loss("longer"), "first_loss_as_init": last_loss("next")}
    changes = weight_changes(name, "longer")
    for folder in ("fresh", "stepped", "longer", "next"):
        shutil.rmtree(folder)
    scores = json.loads(command(f"votenet evaluate {name} rooms --workers 0 --json"))
    return {"command": train, "scores": scores, "changes_at_step_4": changes} | losses


if __name__ == "__main__":
    with archiving("version-2-runs.tar.xz") as expected:
        command(f"build --preset depth --out rooms --set {ROOMS}")
        for (backbone, options), task in itertools.product(BACKBONES.items(), TASKS):
            name = f"{backbone}-{task}"
            expected[name] = write_run(name, f"votenet train rooms --task {task} {options} {SMALL}")
