import numpy as np
import pytest
from matplotlib.image import imread
from support import refused, run, write_files


def test_each_kind_draws_its_own_picture_in_colour(stores, tmp_path):
    pictures = set()
    for flags in [], ["--scene", 1], ["--split", "val"], ["--categories"], ["--stats"]:
        run("preview", stores / "recipe", "--to", tmp_path / "a.png", *flags)
        image = imread(tmp_path / "a.png")
        assert (np.ptp(image[..., :3], axis=2) > 0.2).mean() > 0.005
        pictures.add(image.tobytes())
    assert len(pictures) == 5


def test_categories_alone_can_be_drawn(tmp_path):
    run("categories", "--n", 1, "--out", tmp_path / "db")
    for flags in [], ["--stats"]:
        run("preview", tmp_path / "db", "--to", tmp_path / "a.png", *flags)
    line = ["preview", tmp_path / "db", "--to", tmp_path / "a.png", "--scene", 0]
    assert "no scenes" in refused(*line)


@pytest.mark.parametrize("boxes", ["", "1 1 1 1 2 1 0.5 $\\x$ café"])
def test_scans_can_be_drawn_with_boxes_or_without(tmp_path, boxes):
    points = np.random.default_rng(0).uniform(0, 3, (2000, 3))
    source = write_files(tmp_path / "in", {"a.npy": points, "a.txt": boxes})
    run("import", "scans", source, "--out", tmp_path / "db")
    line = ["preview", tmp_path / "db", "--to", tmp_path / "a.png"]
    run(*line)
    is_coloured = np.ptp(imread(tmp_path / "a.png")[..., :3], axis=2) > 0.2
    assert is_coloured.any() == bool(boxes)
    run(*line, "--stats")
    run(*line, "--stats", "--split", "val")
    assert "imported scans" in refused(*line, "--categories")


def test_bad_requests(stores, tmp_path):
    line = ["preview", stores / "hdf5", "--to", tmp_path / "a.png"]
    assert "no scene 12" in refused(*line, "--scene", 12)
    assert "Choose one" in refused(*line, "--scene", 0, "--stats")
    assert ".png" in refused(*line[:-1], tmp_path / "manifest.json")
