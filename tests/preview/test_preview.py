import numpy as np
from matplotlib.image import imread
from support import refused, run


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


def test_bad_requests(stores, tmp_path):
    line = ["preview", stores / "hdf5", "--to", tmp_path / "a.png"]
    assert "no scene 12" in refused(*line, "--scene", 12)
    assert "Choose one" in refused(*line, "--scene", 0, "--stats")
    assert ".png" in refused(*line[:-1], tmp_path / "manifest.json")
