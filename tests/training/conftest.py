import pytest
from support import run, small
from training.runs import train


@pytest.fixture(scope="session")
def trained(stores, tmp_path_factory):
    """A brief run on generated scenes. Tests must not change it."""
    out = tmp_path_factory.mktemp("run")
    train(stores / "hdf5", out, "--steps 44 --validations 2")
    return out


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
def overfit(four_scenes):
    """Gives a run that knows those scenes by heart, trained on a device."""

    def on(device="cpu"):
        options = "--batch-size 4 --steps 200 --learning-rate 0.004 --class-weight 0.1"
        options += " --no-augment --num-points 1000 --validations 2"
        if not (four_scenes / device).exists():
            train(four_scenes / "sun", four_scenes / device, options, device)
        return four_scenes / device

    return on
