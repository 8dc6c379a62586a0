import shutil

import pytest
from support import RECIPE, contents, refused, run, small, stamps

import fractaldb_gen
from fractaldb_gen import FractalError
from fractaldb_gen.store.sources.remote.folder import RemoteFolder


class Uploads(list):
    """The names that were put, in order. Those past the `limit` fail."""

    limit = float("inf")


@pytest.fixture
def uploads(monkeypatch):
    names, put = Uploads(), RemoteFolder.put

    def counted(folder, name, file):
        if len(names) >= names.limit:
            raise FractalError("The line went down.")
        put(folder, name, file)
        names.append(name)

    monkeypatch.setattr(RemoteFolder, "put", counted)
    return names


def test_a_dataset_comes_back_from_a_bucket_as_it_went(copy, bucket, tmp_path, cache):
    url = f"s3://{bucket}/some/where"
    assert fractaldb_gen.open(copy).digest in run("copy", copy, url).stdout
    run("verify", url)
    run("copy", url, tmp_path / "back")
    assert contents(tmp_path / "back") == contents(copy)
    assert not list(cache.iterdir())


def test_a_broken_copy_is_no_dataset_and_resumes(stores, bucket, uploads):
    line = ["copy", stores / "zarr", f"s3://{bucket}"]
    uploads.limit = 20
    refused(*line, status=1)
    assert "no dataset" in refused("info", f"s3://{bucket}")

    uploads.limit = float("inf")
    run(*line)
    run(*line)
    assert sorted(uploads) == sorted(contents(stores / "zarr"))
    assert (uploads[0], uploads[-1]) == ("SHA256SUMS", "manifest.json")
    last_chunk = max(place for place, name in enumerate(uploads) if "/c/" in name)
    assert not any(name.endswith("zarr.json") for name in uploads[:last_chunk])


def test_another_dataset_is_never_mixed_in(stores, bucket, tmp_path, uploads):
    """Its files have the same names and sizes."""
    small(tmp_path / "other", shard_size=5, seed=1)
    uploads.limit = 3
    refused("copy", tmp_path / "other", f"s3://{bucket}", status=1)
    assert "another dataset" in refused("copy", stores / "hdf5", f"s3://{bucket}")


def test_a_recipe_with_the_same_shards_is_another_dataset_too(stores, tmp_path):
    small(tmp_path / "denser", RECIPE | {"scenes.points": 4000})
    before = contents(tmp_path / "denser")
    assert "another dataset" in refused("copy", stores / "recipe", tmp_path / "denser")
    assert contents(tmp_path / "denser") == before


def test_new_credits_are_sent_alone_but_replace_no_edit(stores, tmp_path):
    ours, theirs = shutil.copytree(stores / "hdf5", tmp_path / "ours"), tmp_path / "theirs"
    run("copy", ours, f"file://{theirs}")
    shards = stamps(theirs, "*.h5")
    run("describe", ours, "--license", "CC0-1.0")
    run("copy", ours, theirs)
    assert contents(theirs) == contents(ours)
    assert stamps(theirs, "*.h5") == shards

    (theirs / "README.md").write_text("Mine.")
    assert "was edited" in refused("copy", ours, theirs)
    assert (theirs / "README.md").read_text() == "Mine."


@pytest.mark.parametrize("name", ["README.md", "SHA256SUMS", "scenes/train/00000.h5"])
def test_a_strangers_file_is_kept(stores, tmp_path, name):
    (tmp_path / "to" / name).parent.mkdir(parents=True)
    (tmp_path / "to" / name).write_text("")
    before = contents(tmp_path / "to")
    assert f"{name} exists" in refused("copy", stores / "hdf5", tmp_path / "to")
    assert contents(tmp_path / "to") == before


def test_damage_is_not_passed_on(web, tmp_path):
    shard = web.root / "hdf5/scenes/val/00000.h5"
    shard.write_bytes(shard.read_bytes()[::-1])
    for origin in (web.root / "hdf5", f"{web.url}/hdf5"):
        assert "00000.h5 is damaged" in refused("copy", origin, tmp_path / "to", status=1)
    assert not (tmp_path / "to/manifest.json").exists()


def test_places_that_cannot_be_written(stores, web, s3):
    assert "web server" in refused("copy", stores / "hdf5", f"{web.url}/new")
    assert "no-such-bucket" in refused("copy", stores / "hdf5", "s3://no-such-bucket/x", status=1)
    assert "no-such-bucket" not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]
