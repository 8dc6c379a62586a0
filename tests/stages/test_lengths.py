"""Generated scenes of any length, and their attributes, in each way of storing them."""

import json
import pickle

import h5py
import numpy as np
import pytest
import xarray
from support import RECIPE, SMALL, contents, python, run

import fractaldb_gen
from fractaldb_gen import FractalError, UsageError
from fractaldb_gen.core.columns import of_any_length
from fractaldb_gen.formats.exporters import EXPORTERS
from fractaldb_gen.loaders import ThreeDETRDataset, TwoViewDataset, VoteNetDataset
from fractaldb_gen.stages import STAGE_TYPES
from fractaldb_gen.stages.scenes import SceneStage

MOST = 3000
LENGTHS = [MOST, 1, 1024, 37, 1025, 2047, 300]
SCENES = {"n": len(LENGTHS), "val": 2, "points": MOST, "shard_size": 4}
WAYS = {"hdf5": {}, "zarr": {"format": "zarr"}, "recipe": RECIPE}


class Sweeps(SceneStage):
    """The paper's scenes, cut short. It stores their rings, and makes their intensity if asked."""

    attributes = ("intensity", "rings")
    stored_attributes = ("rings",)
    intensities_made = 0

    def cloud_columns(self):
        return of_any_length(super().cloud_columns(), "point")

    def _make(self, split, index, out, known=None):
        placement = super()._make(split, index, out, known)
        if out:
            length = LENGTHS[index % len(LENGTHS)]
            out["point_count"][...] = length
            if "rings" in out:
                out["rings"][:length] = np.arange(length) % 32
            if "intensity" in out:
                out["intensity"][:length] = out["points"][:length, 2] % 1
                Sweeps.intensities_made += 1
        return placement


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The same scenes before they are cut."""
    out = tmp_path_factory.mktemp("whole")
    fractaldb_gen.build(config=SMALL | {"scenes": SCENES}, out=out)
    return list(fractaldb_gen.open(out).scenes())


@pytest.fixture
def build(whole, tmp_path, monkeypatch):
    monkeypatch.setitem(STAGE_TYPES, "scenes", Sweeps)

    def build(way, **changes):
        out = tmp_path / f"{way}{len(changes)}"
        fractaldb_gen.build(config=SMALL | {"scenes": SCENES | changes}, set=WAYS[way], out=out)
        return out

    return build


@pytest.mark.parametrize("way", WAYS)
def test_each_scene_has_its_own_length_and_its_attributes(build, whole, way):
    folder = build(way)
    scenes = fractaldb_gen.open(folder).scenes()
    for row, length in enumerate(LENGTHS):
        for scene in (scenes[row], scenes.generate(row)):
            np.testing.assert_array_equal(scene.points, whole[row].points[:length])
            np.testing.assert_array_equal(scene.objects, whole[row].objects[:length])
            np.testing.assert_array_equal(scene.rings, np.arange(length) % 32)
            np.testing.assert_array_equal(scene.intensity, scene.points[:, 2] % 1)
            assert (scene.normals, scene.colours) == (None, None)
    assert "OK" in run("verify", folder, "--deep").stdout
    version = json.loads(run("info", folder, "--json").stdout)["format_version"]
    assert version == (1 if way == "recipe" else 3)


@pytest.mark.parametrize("way", ["hdf5", "recipe"])
def test_an_attribute_is_made_once_and_only_when_asked_for(build, monkeypatch, way):
    monkeypatch.setattr(Sweeps, "intensities_made", 0)
    scenes = fractaldb_gen.open(build(way)).scenes()
    scene = scenes[2]
    assert list(scene.attributes) == ["intensity", "rings"]
    assert len(scene.rings) == 1024
    assert Sweeps.intensities_made == 0
    assert scene.intensity is scene.intensity
    assert Sweeps.intensities_made == 1

    at_hand = scenes.read(2, ["intensity", "colours"])
    assert Sweeps.intensities_made == 2
    np.testing.assert_array_equal(at_hand.intensity, scene.intensity)
    assert Sweeps.intensities_made == 2
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(scenes[2])).intensity, scene.intensity)
    with pytest.raises(UsageError, match="Choose from normals, colours"):
        scenes.read(2, ["colors"])


def test_the_digest_is_the_same_for_any_format_and_shard_size(build):
    folders = [build("hdf5"), build("hdf5", shard_size=1), build("zarr", shard_size=7)]
    assert len({fractaldb_gen.open(folder).digest for folder in folders}) == 1


def test_a_column_is_padded_to_its_longest_item(build, whole):
    scenes = fractaldb_gen.open(build("hdf5")).scenes()
    assert scenes.column("point_count").tolist() == LENGTHS
    objects = scenes.column("objects", 3, 5)
    assert objects[0].tolist() == [*whole[3].objects[:37], *[-1] * (1025 - 37)]
    assert objects[1].tolist() == whole[4].objects[:1025].tolist()


def test_other_programs_read_them(build, whole, tmp_path):
    hdf5, zarr = build("hdf5"), build("zarr")
    table = xarray.open_zarr(zarr / "scenes/train.zarr", consolidated=False, chunks=None)
    for row, length in enumerate(LENGTHS):
        points = whole[row].points[:length]
        with h5py.File(hdf5 / f"scenes/train/{row // 4:05d}.h5") as shard:
            np.testing.assert_array_equal(shard["points"][row % 4].reshape(-1, 3), points)
            assert shard["rings"][row % 4].tolist() == [n % 32 for n in range(length)]
        np.testing.assert_array_equal(table["points"][row, :length], points)
        assert not table["points"][row, length:].any()

    code = f"""
import datasets
print(*(len(scene["points"]) // 3 for scene in datasets.load_dataset({str(hdf5)!r})["train"]))"""
    found = python(code, {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"})
    assert list(map(int, found.split())) == LENGTHS
    assert "| `points` | (point_count, 3) |" in (hdf5 / "README.md").read_text()


@pytest.mark.parametrize(
    ("way", "file"), [("hdf5", "train/00000.h5"), ("zarr", "train.zarr/point_count/c/0")]
)
def test_a_wrong_length_is_refused_reported_and_repaired(build, way, file):
    folder = build(way)
    before = contents(folder)
    path = folder / "scenes" / file
    right, wrong = (np.array([MOST, 1, third], "<i4").tobytes() for third in (1024, 1023))
    path.write_bytes(path.read_bytes().replace(right, wrong))

    with pytest.raises(FractalError, match=f"{file} is damaged"):
        fractaldb_gen.open(folder).scenes()[3]
    assert "wrong length" in run("verify", folder, status=1).stdout
    run("verify", folder, "--repair")
    assert contents(folder) == before


def test_a_stopped_build_resumes_to_the_same_bytes(build, monkeypatch):
    def fail_in_the_second_shard(stage, table, rows, out, prepared):
        if rows.start == 4:
            raise FractalError("stopped")
        SceneStage.fill(stage, table, rows, out, prepared)

    with monkeypatch.context() as patch:
        patch.setattr(Sweeps, "fill", fail_in_the_second_shard)
        with pytest.raises(FractalError, match="stopped"):
            build("hdf5")
    assert contents(build("hdf5")) == contents(build("hdf5", val=2))


@pytest.mark.parametrize("way", ["hdf5", "recipe"])
def test_loaders_and_exports_take_them(build, tmp_path, way):
    folder = build(way)
    for loader in (VoteNetDataset, ThreeDETRDataset):
        assert {len(sample["point_clouds"]) for sample in loader(folder)} == {MOST}
    views = TwoViewDataset(folder)
    assert views[0]["points"].shape == views[3]["points"].shape

    for name in set(EXPORTERS) - {"authors"}:  # whose files hold no scene's points
        run("export", name, folder, "--to", tmp_path / name, "--workers", 1)
    exported = sorted((tmp_path / "openpcdet/points").iterdir())
    assert [len(np.load(path)) for path in exported] == LENGTHS + LENGTHS[:2]
