import json
import socket
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from released.item_hashes import item_hashes
from support import contents, make_scan, refused, run, write_scans
from torch.utils.data import DataLoader

import fractaldb_gen
from fractaldb_gen import FractalError
from fractaldb_gen.loaders import VoteNetDataset
from fractaldb_gen.store.manifest import digest_of

STORES = ["hdf5", "zarr", "recipe"]


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("store", STORES)
def test_a_url_gives_what_its_folder_does(stores, web, tmp_path, cache, store):
    url, db = f"{web.url}/{store}/", fractaldb_gen.open(stores / store)
    assert db.digest in run("verify", url, "--deep", "--workers", 2).stdout
    assert not list(cache.iterdir())
    assert json.loads(run("info", url, "--json").stdout)["digest"] == db.digest
    assert item_hashes(fractaldb_gen.open(Path(url))) == item_hashes(db)
    run("export", "votenet", url, "--to", tmp_path / "far")
    run("export", "votenet", stores / store, "--to", tmp_path / "near")
    assert contents(tmp_path / "far/fractal_train") == contents(tmp_path / "near/fractal_train")


@pytest.mark.parametrize("store", ["hdf5", "zarr"])
def test_a_stored_scene_takes_two_ranges(web, store):
    scenes = fractaldb_gen.open(f"{web.url}/{store}").scenes()
    scenes[0]
    assert sum(sent.size for sent in web.sent if "scenes" in sent.path) < 2 * 3000 * 14
    web.sent.clear()
    scene = scenes[1]
    assert sorted(sent.size for sent in web.sent) == [scene.objects.nbytes, scene.points.nbytes]


@pytest.mark.parametrize("container", ["hdf5", "zarr"])
def test_a_scan_takes_a_range_for_each_array_that_is_asked_for(web, container):
    scans = [make_scan(str(size), [], [], size) for size in (900, 70, 300)]
    scans = [scan._replace(attributes={"normals": -scan.points}) for scan in scans]
    write_scans(web.root / "scans", scans, segments=False, format=container)
    scenes = fractaldb_gen.open(f"{web.url}/scans").scenes()
    assert len(scenes[0].normals) == 900
    web.sent.clear()
    scene = scenes[2]
    assert sorted(sent.size for sent in web.sent) == [300 * 2, 300 * 12]
    np.testing.assert_array_equal(scene.normals, -scans[2].points)
    assert sorted(sent.size for sent in web.sent) == [300 * 2, 300 * 12, 300 * 12]


def test_a_recipe_is_fetched_once(web):
    first = item_hashes(fractaldb_gen.open(f"{web.url}/recipe"))
    shards = [sent.path for sent in web.sent if sent.size and sent.path.endswith(".h5")]
    assert len(shards) == len(set(shards))
    db = fractaldb_gen.open(f"{web.url}/recipe")
    web.sent.clear()
    assert item_hashes(db) == first
    assert not web.sent


@pytest.mark.parametrize("line", ["verify {url}", "export ply {url} --to {to}"])
def test_a_whole_pass_fetches_each_shard_once_and_keeps_none(web, tmp_path, cache, line):
    run(*line.format(url=f"{web.url}/hdf5", to=tmp_path / "out").split(), "--workers", 2)
    shards = [sent.path for sent in web.sent if sent.size and "scenes" in sent.path]
    assert len(shards) == len(set(shards)) == 4
    assert not list(cache.iterdir())


@pytest.mark.parametrize("damage", [flip_a_bit, lambda path: path.write_bytes(b""), Path.unlink])
def test_a_damaged_cache_heals(web, cache, damage):
    before = item_hashes(fractaldb_gen.open(f"{web.url}/recipe"))
    for path in list(cache.iterdir()):
        damage(path)
    assert item_hashes(fractaldb_gen.open(f"{web.url}/recipe")) == before


def test_a_damaged_recipe_is_refused_until_its_server_is_mended(web):
    shard = web.root / "recipe/categories/00000.h5"
    flip_a_bit(shard)
    with pytest.raises(FractalError, match=r"categories/00000\.h5 is damaged: wrong checksum"):
        fractaldb_gen.open(f"{web.url}/recipe").scenes()[0]
    flip_a_bit(shard)
    assert fractaldb_gen.open(f"{web.url}/recipe").scenes()[0].points.any()


def test_a_manifest_cannot_lead_a_download_out_of_the_cache(web):
    path = web.root / "recipe/manifest.json"
    tree = json.loads(path.read_text())
    del tree["checksum"]
    tree["files"]["categories/00000.h5"]["sha256"] = "../elsewhere"
    path.write_text(json.dumps(tree | {"checksum": digest_of(tree)}))
    with pytest.raises(FractalError, match="no SHA-256"):
        fractaldb_gen.open(f"{web.url}/recipe")


def test_verify_reads_the_server_and_not_the_cache(web):
    item_hashes(fractaldb_gen.open(f"{web.url}/recipe"))
    flip_a_bit(web.root / "recipe/categories/00000.h5")
    (web.root / "recipe/scenes/val/00000.h5").unlink()
    report = run("verify", f"{web.url}/recipe", status=1).stdout
    assert "categories/00000.h5: wrong checksum" in report
    assert "scenes/val/00000.h5: missing" in report
    assert "local folder" in refused("verify", f"{web.url}/recipe", "--repair")


@pytest.mark.parametrize("store", ["hdf5", "recipe"])
@pytest.mark.parametrize("fault", ["cut", "short", 503, 429])
def test_a_bad_reply_is_a_retry_or_an_error(stores, web, store, fault):
    scenes = fractaldb_gen.open(f"{web.url}/{store}").scenes()
    web.faults = [fault] * 100
    with pytest.raises(FractalError, match=r"A request for .*\.h5 failed"):
        scenes[0]
    for row in (0, 1):  # the second asks for points alone
        web.faults = [fault] * 3
        expected = fractaldb_gen.open(stores / store).scenes()[row]
        np.testing.assert_array_equal(scenes[row].points, expected.points)
        np.testing.assert_array_equal(scenes[row].boxes, expected.boxes)


@pytest.mark.parametrize("limit", [{"Retry-After": "200"}, {"RateLimit": '"resolvers";r=0;t=200'}])
def test_a_rate_limit_is_waited_out(web, monkeypatch, limit):
    pauses = []
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=pauses.append))
    web.faults = [limit]
    assert fractaldb_gen.open(f"{web.url}/hdf5").scenes()[0].points.any()
    assert pauses == [200]


def test_a_server_without_ranges_serves_recipes_alone(web):
    web.faults = ["whole"] * 100
    assert fractaldb_gen.open(f"{web.url}/recipe").scenes()[0].points.any()
    with pytest.raises(FractalError, match="not ranges"):
        fractaldb_gen.open(f"{web.url}/hdf5").scenes()[0]


@pytest.mark.parametrize("line", ["info {url}", "verify {url}", "copy {url} {to}"])
def test_a_login_page_is_no_damage(web, tmp_path, line):
    web.wants_login = True
    message = refused(*line.format(url=f"{web.url}/hdf5", to=tmp_path / "to").split(), status=1)
    assert f"a web page in place of {web.url}/hdf5/manifest.json, from {web.url}/login." in message


@pytest.mark.parametrize("store", ["hdf5", "recipe"])
def test_a_login_that_ends_after_opening_is_no_damage(web, store):
    scenes = fractaldb_gen.open(f"{web.url}/{store}").scenes()
    scenes.placement(0)
    web.wants_login = True
    with pytest.raises(FractalError, match="may want a login"):
        scenes[0]


def test_each_failure_to_open_has_its_own_message_without_the_password(web):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}/x"
        message = refused("info", url, status=1)
    assert "Cannot connect" in message
    missing = refused("info", web.url.replace("//", "//me:secret@") + "/x")
    assert "no dataset" in missing
    assert "secret" not in message + missing
    assert "cannot be opened" in refused("info", "nonesuch://x")


@pytest.mark.parametrize(
    ("scheme", "store", "start"),
    [
        ("http", "hdf5", "fork"),
        ("http", "recipe", "fork"),
        ("http", "zarr", "spawn"),
        ("s3", "hdf5", "fork"),
        ("s3", "recipe", "spawn"),
    ],
)
def test_loader_workers_read_a_url(stores, web, bucket, scheme, store, start):
    url = f"{web.url}/{store}"
    if scheme == "s3":
        url = f"s3://{bucket}/data"
        run("copy", stores / store, url)
    far, near = VoteNetDataset(url), VoteNetDataset(stores / store)
    workers = 2 if start == "fork" else 1  # a spawned one imports PyTorch, and shares nothing
    batches = DataLoader(far, num_workers=workers, multiprocessing_context=start, timeout=100)
    for row, batch in enumerate(batches):
        np.testing.assert_array_equal(batch["vote_label"][0], near[row]["vote_label"])
    assert row == len(near) - 1
    np.testing.assert_array_equal(far[7]["point_clouds"], near[7]["point_clouds"])  # after them


def test_the_trainer_and_the_pictures_take_a_url(web, tmp_path):
    url = f"{web.url}/recipe"
    brief = ["--preset", "cpu", "--steps", 1, "--batch-size", 2, "--centres", 32]
    run("votenet", "train", url, "--out", tmp_path / "run", *brief)
    assert "mAP" in run("votenet", "evaluate", tmp_path / "run", url).stdout
    run("preview", url, "--to", tmp_path / "a.png")
