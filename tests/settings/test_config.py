import msgspec
import numpy as np
import pytest
from support import refused

from fractaldb_gen import UsageError
from fractaldb_gen.settings import config, parsing
from fractaldb_gen.settings.dataset import Categories, Instances, Scenes, Settings
from fractaldb_gen.settings.training import resolve

CLEAN = """seed: 10
categories: {n: 10000, sigma: 0.05}
instances:
  per_category: 3
  recipe_only: true
scenes:
"""


def read(tmp_path, data):
    (tmp_path / "c.yaml").write_bytes(data.encode() if isinstance(data, str) else data)
    return parsing.parse(Settings, config.read_config(tmp_path / "c.yaml")[0])


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("10000", "1e4").replace("0.05", "5e-2"),
        CLEAN.replace("10000", "10_000").replace("0.05", "'.05'"),
        CLEAN.replace("10000", "10000.0").replace("seed: 10", "seed: 010"),
        CLEAN.replace("_", "-").replace("true", "Yes"),
        f"{CLEAN}  layout: Paper\n  sensor: ' IDEAL'\n",
        f"---\n# é\n{CLEAN}format: ~\n",
    ],
)
def test_configs_as_people_type_them(tmp_path, data):
    stages = Categories.of(n=10_000, sigma=0.05), Instances(3, recipe_only=True), Scenes()
    assert read(tmp_path, data) == Settings(10, None, None, *stages)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("scenes: {lamda: 3}", "scenes.lamda. Did you mean lambda?"),
        ("scenes:\nlambda: 3", "under scenes"),
        ("scenes: {n: 1, n: 2}", "line 1: scenes.n is given twice"),
        ("scenes: {max-objects: 70, max_objects: 80}", "scenes.max_objects is given twice"),
        ("categories: {sigma: .nan}", "categories.sigma must be a number"),
        ("categories: {sigma: NaN}", "categories.sigma must be a number"),
        ("scenes: {room: inf}", "scenes.room must be a number"),
        ("scenes: {n: 1.5}", "scenes.n must be a whole number"),
        ("scenes: {n: 10.000}", "reads two ways"),
        ("scenes:\n  n: 10,000", "not '10,000'"),
        ("scenes: {n: true}", "scenes.n must be a whole number"),
        ("scenes: {n: 1e999999999}", "at most 100,000,000"),
        ("scenes: {n: }", "scenes.n must be"),
        ("scenes: {n: [1]}", "scenes.n holds a list"),
        ("scenes: {recipe_only: 2}", "true or false"),
        ("scenes: 5", "scenes must be a mapping"),
        ("seed: -1", "at least 0"),
        ("format: hdf", "hdf5 or zarr"),
        ("", "found none"),
        ("scenes:\n\tn: 1", "line 2"),
        ("a: &a {b: *a}", "a.b holds"),
        ("a: " + "[" * 30_000, "nested 8 deep"),
        ("".join(f"k{i}: 1\n" for i in range(101)), "100 keys"),
        ('{"format_version": 1, "stages": []}', "not a whole manifest"),
        ("#" * 70_000, "64 kB"),
        (b"# \xe9\nseed: 1", "UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_configs_are_refused_with_the_key_and_the_cause(tmp_path, data, message):
    with pytest.raises(UsageError) as refusal:
        read(tmp_path, data)
    assert message in str(refusal.value)


def test_overrides_replace_any_spelling_of_a_key():
    tree = {"instances": {"per-category": "3"}, "scenes": {"lambda": "2"}}
    changed = parsing.override(tree, ["instances.per_category=1e1", "categories.n = 4"])
    changed = parsing.override(changed, {"scenes.lambda_": np.float32(4), "seed": np.int64(1)})
    stages = Categories(4), Instances(10), Scenes.of(lambda_=4)
    assert parsing.parse(Settings, changed) == Settings(1, None, None, *stages)
    assert tree["instances"] == {"per-category": "3"}


def test_presets_are_the_documented_ones():
    presets = {n: parsing.parse(Settings, config.read_preset(n)) for n in config.preset_names()}
    paper = Settings(None, None, None, Categories(), Instances(recipe_only=True), Scenes())
    of_fractals = {"paper", "paper-100k", "demo", "tiny", "contrastive"}
    assert set(presets) == of_fractals | {"depth", "scan", "lidar", "tabletop", "warehouse"}
    assert presets["paper"] == paper
    assert presets["demo"] == msgspec.structs.replace(paper, scenes=Scenes(200, 50))
    assert presets["paper-100k"].scenes == Scenes(100_000, recipe_only=True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("categories --sigma 0.36", "0.33"),
        ("categories --n 0", "categories.n"),
        ("scenes --lambda 60", "--max-objects 85"),
        ("scenes --room 5", "--room 9.4"),
        ("scenes --points 100 --background 0.9", "--points"),
        ("scenes --n 1e7 --points 1e7 --shard-size 1000", "--recipe-only"),
        ("scenes --n 1e6 --shard-size 1", "--shard-size"),
        ("instances --categories 1001", "--categories"),
        ("build --preset tiny --set categories.n=1", "--noise 0"),
        ("build --preset tiny --set instances.val=0", "--val 0"),
        ("build --preset tiny --set scenes.n", "KEY=VALUE"),
        ("build --preset tiny --part 0/2", "I from 1"),
        ("build --preset tiny --part 1/2 --overwrite", "--overwrite"),
        ("build --preset huge", "paper-100k"),
        ("build --config absent.yaml", "absent.yaml"),
        ("build", "--preset"),
    ],
)
def test_impossible_settings_are_refused_before_any_work(tmp_path, line, message):
    assert message in refused(*line.split(), "--out", tmp_path / "db")
    assert not (tmp_path / "db").exists()


def test_a_task_and_a_backbone_may_be_typed_in_any_case():
    settings = resolve("cpu", {"task": "Classify", "backbone": "PointNet2"})
    assert (settings.task, settings.backbone) == ("classify", "pointnet2")
