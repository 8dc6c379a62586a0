import pytest
from support import run, small
from training.runs import train


@pytest.fixture(scope="session")
def trained(stores, made_once):
    """A brief run on generated scenes. Tests must not change it."""
    options = "--steps 24 --validations 2"
    return made_once("trained", lambda out: train(stores / "hdf5", out, options))


@pytest.fixture(scope="session")
def four_scenes(tmp_path_factory):
    """A dataset `db`, and its export `sun`, whose validation split is its training split."""
    root = tmp_path_factory.mktemp("four")
    small(root / "db", ["scenes.n=4", "scenes.val=0", "scenes.lambda=2"])
    run("export", "votenet", root / "db", "--to", root / "sun")
    (root / "sun/fractal_val").rmdir()
    (root / "sun/fractal_val").symlink_to("fractal_train")
    (root / "sun/classes.json").write_text('["bed", "Night stand", "c", "d", "e", "chair"]')
    return root


@pytest.fixture(scope="session")
def overfit(four_scenes, made_once):
    """Gives a run that knows those scenes by heart, trained on a device."""

    def on(device="cpu"):
        options = "--batch-size 4 --steps 200 --learning-rate 0.004 --class-weight 0.1"
        options += " --no-augment --num-points 1000 --validations 2"
        scenes = four_scenes / "sun"
        return made_once(f"overfit-{device}", lambda out: train(scenes, out, options, device))

    return on
