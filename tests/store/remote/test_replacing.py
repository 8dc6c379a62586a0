"""A dataset is replaced, while it is open, by one whose files have the same names and sizes."""

import shutil
import uuid

import fsspec
import numpy as np
import pytest
from support import RECIPE, contents, small

import fractaldb_gen
from fractaldb_gen import FractalError


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    root = tmp_path_factory.mktemp("others")
    small(root / "hdf5", shard_size=5, seed=1)
    small(root / "zarr", shard_size=5, seed=1, format="zarr")
    small(root / "recipe", RECIPE, seed=1)
    return root


class Place:
    """A URL, and a way to write there behind the package's back."""

    def __init__(self, url, write):
        self.url = url
        self.write = write

    def fill(self, folder, only=""):
        for name in contents(folder):
            if name.startswith(only):
                self.write(name, (folder / name).read_bytes())


def served(url, folder):
    def write(name, data):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)

    return Place(url, write)


@pytest.fixture(params=["http", "http without versions", "s3", "hf", "memory"])
def place(request):
    kind = request.param
    if kind == "s3":
        s3, bucket = request.getfixturevalue("s3"), request.getfixturevalue("bucket")
        return Place(
            f"s3://{bucket}", lambda name, data: s3.put_object(Bucket=bucket, Key=name, Body=data)
        )
    if kind == "hf":
        hub = request.getfixturevalue("hub")
        return served(hub.place, hub.folder)
    if kind == "memory":  # for any other store of fsspec's
        url = f"memory://{uuid.uuid4().hex}"
        return Place(
            url, lambda name, data: fsspec.filesystem("memory").pipe(f"{url}/{name}", data)
        )
    web = request.getfixturevalue("web")
    web.has_etags = kind == "http"
    return served(f"{web.url}/new", web.root / "new")


def assert_old_or_refused(scenes, old, row, message):
    try:
        scene = scenes[row]
    except FractalError as error:
        assert message in str(error)
    else:
        np.testing.assert_array_equal(scene.points, old[row].points)
        np.testing.assert_array_equal(scene.boxes, old[row].boxes)


@pytest.mark.parametrize(("only", "message"), [("", "was replaced"), ("scenes", "wrong checksum")])
def test_old_boxes_never_get_new_points(stores, others, place, only, message):
    place.fill(stores / "hdf5")
    scenes, old = (
        fractaldb_gen.open(place.url).scenes(),
        fractaldb_gen.open(stores / "hdf5").scenes(),
    )
    np.testing.assert_array_equal(scenes[0].points, old[0].points)
    place.fill(others / "hdf5", only)
    assert_old_or_refused(scenes, old, 1, message)


@pytest.mark.parametrize("store", ["hdf5", "zarr", "recipe"])
def test_a_file_first_read_after_the_change_is_refused(others, web, store):
    scenes = fractaldb_gen.open(f"{web.url}/{store}").scenes()
    scenes.placement(0)
    shutil.copytree(others / store, web.root / store, dirs_exist_ok=True)
    with pytest.raises(FractalError, match="was replaced"):
        scenes[7]
    new = fractaldb_gen.open(others / store).scenes()[0]
    again = fractaldb_gen.open(f"{web.url}/{store}").scenes()[0]
    np.testing.assert_array_equal(again.boxes, new.boxes)


def test_new_points_are_refused_while_there_is_no_manifest(others, web):
    scenes = fractaldb_gen.open(f"{web.url}/zarr").scenes()
    scenes.placement(0)
    shutil.rmtree(web.root / "zarr")
    shutil.copytree(others / "zarr/scenes", web.root / "zarr/scenes")
    with pytest.raises(FractalError, match="wrong checksum"):
        scenes[0]


def test_the_same_data_sent_again_is_still_read(stores, place):
    place.fill(stores / "hdf5")
    scenes, old = (
        fractaldb_gen.open(place.url).scenes(),
        fractaldb_gen.open(stores / "hdf5").scenes(),
    )
    scenes[0]
    place.fill(stores / "hdf5")
    np.testing.assert_array_equal(scenes[1].points, old[1].points)
