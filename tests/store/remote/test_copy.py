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

    def counted(folder, named):
        if len(names) >= names.limit:
            raise FractalError("The line went down.")
        put(folder, named)
        names.extend(named)

    monkeypatch.setattr(RemoteFolder, "put", counted)
    return names


def test_a_dataset_comes_back_from_a_bucket_as_it_went(stores, bucket, tmp_path, cache):
    ours, url = stores / "hdf5", f"s3://{bucket}/some/where"
    assert fractaldb_gen.open(ours).digest in run("copy", ours, url).stdout
    run("verify", url)
    run("copy", url, tmp_path / "back")
    assert contents(tmp_path / "back") == contents(ours)
    assert not list(cache.iterdir())


def test_a_broken_copy_is_no_dataset_and_resumes(bucket, uploads, tmp_path):
    ours = tmp_path / "db"
    small(ours, {"instances.val": 0, "scenes.val": 0}, format="zarr")  # which has many files
    line = ["copy", ours, f"s3://{bucket}"]
    uploads.limit = 20
    refused(*line, status=1)
    assert "no dataset" in refused("info", f"s3://{bucket}")

    uploads.limit = float("inf")
    run(*line)
    run(*line)
    assert sorted(uploads) == sorted(contents(ours))
    assert (uploads[0], uploads[-1]) == ("SHA256SUMS", "manifest.json")
    last_chunk = max(place for place, name in enumerate(uploads) if "/c/" in name)
    assert not any(name.endswith("zarr.json") for name in uploads[:last_chunk])
    run("verify", f"s3://{bucket}")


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

    for name in ("README.md", "croissant.json", "SHA256SUMS", "manifest.backup.json"):
        (theirs / name).write_text("Mine.")
        assert f"{name} was edited" in refused("copy", ours, theirs)
        assert (theirs / name).read_text() == "Mine."
        (theirs / name).unlink()
    (theirs / "manifest.json").write_text("Mine.")
    assert "Move it away" in refused("copy", ours, theirs, status=1)


@pytest.mark.parametrize(
    ("option", "value", "other"),
    [
        ("--license", "CC0-1.0", "MIT"),
        ("--author", "Lab A", "Lab B"),
        ("--url", "https://example.org/a", "https://example.org/b"),
        ("--published", "2027-01-31", "2027-02-01"),
    ],
)
def test_a_twins_credits_are_replaced_only_on_request(stores, tmp_path, option, value, other):
    ours, theirs = (shutil.copytree(stores / "recipe", tmp_path / name) for name in "ab")
    run("describe", theirs, option, value)
    before = contents(theirs)
    assert value in refused("copy", ours, theirs)
    run("describe", ours, option, other)
    assert value in refused("copy", ours, theirs)
    assert contents(theirs) == before

    (theirs / "manifest.json").unlink()  # its backup has them too
    assert value in refused("copy", ours, theirs)
    run("copy", ours, theirs, "--replace-credits")
    assert contents(theirs) == contents(ours)


def test_a_damaged_file_of_the_right_size_is_sent_again(stores, s3, bucket, tmp_path, uploads):
    name = "scenes/val/00000.h5"
    damaged = (stores / "hdf5" / name).read_bytes()[::-1]
    run("copy", stores / "hdf5", f"s3://{bucket}")
    s3.put_object(Bucket=bucket, Key=name, Body=damaged)
    (shutil.copytree(stores / "hdf5", tmp_path / "to") / name).write_bytes(damaged)
    uploads.clear()
    for place in (f"s3://{bucket}", tmp_path / "to"):
        assert f"{name} is damaged, and is sent again" in run("copy", stores / "hdf5", place).stderr
        run("verify", place)
    assert uploads == [name]


def test_an_edited_card_is_no_damage_and_is_copied(web, tmp_path):
    (web.root / "recipe/README.md").write_text("Mine.")
    for origin in (f"{web.url}/recipe", web.root / "recipe"):
        assert "README.md: edited" in run("verify", origin, status=1).stdout
        assert "README.md was edited" in run("copy", origin, tmp_path / "to").stderr
        assert contents(tmp_path / "to") == contents(web.root / "recipe")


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
    for line in (["copy", stores / "hdf5"], ["info"], ["verify"]):
        assert "There is no bucket no-such-bucket." in refused(*line, "s3://no-such-bucket/x")
    assert "no-such-bucket" not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]
