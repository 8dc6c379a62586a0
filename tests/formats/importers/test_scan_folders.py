"""Which files of a source are scans, with which labels, and of which split."""

import pytest
from support import write_files

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import SILENT
from fractaldb_gen.formats.importers.benchmark_folders import find_scans

CLOUD = "0 0 0\n1 2 3\n"
BOX = "0 0 0 1 1 1 0 chair\n"


def find(tmp_path, clouds, others=None):
    write_files(tmp_path, dict.fromkeys(clouds, CLOUD) | (others or {}))
    return find_scans(tmp_path, SILENT).scans


def stems(scans):
    return {split: "".join(scan.cloud.stem for scan in scans[split]) for split in scans}


@pytest.mark.parametrize(
    "labels_of",
    [
        {"a.ply": "a.txt", "b.PCD": "b.TXT", "c.xyz": None, "d.txt": None},
        {"a.txt": "labels/a.txt", "b.txt": "b.json"},
        {"pointclouds/a.ply": "labels/a.json"},
        {"train/a.ply": "train/labels/a.txt", "val/a.ply": "val/labels/a.txt"},
        {"train/a.ply": "labels/a.txt", "val/b.ply": "labels/b.txt"},
        {"points/train/a.npy": "labels/train/a.txt", "points/val/a.npy": "labels/val/a.txt"},
        {"one/lidar/0.pcd": "one/label/0.json", "two/lidar/0.pcd": "two/label/0.json"},
        {"training/velodyne/0.bin": "training/label_2/0.txt"},
    ],
)
def test_each_cloud_finds_its_labels(tmp_path, labels_of):
    others = {name: BOX for name in labels_of.values() if name}
    others |= {"README.txt": CLOUD, "notes.txt": "Two rooms.", "labels/_classes.json": "{}"}
    others |= {"training/calib/0.txt": "P2: 1 2 3 4", ".DS_Store": "", "a.png": ""}
    scans = find(tmp_path, labels_of, others)
    expected = {tmp_path / cloud: name and tmp_path / name for cloud, name in labels_of.items()}
    assert {scan.cloud: scan.labels for scan in scans["train"] + scans["val"]} == expected


LISTS = {"ImageSets/train.txt": "a\r\nc\r\n", "ImageSets/val.txt": "b"}


@pytest.mark.parametrize(
    ("clouds", "others", "train", "val"),
    [
        ([f"{stem}.ply" for stem in "abcdefghijk"], {}, "abcdfghik", "ej"),
        (["x/Train/a.ply", "x/validation/b.ply", "x/test/c.ply"], {}, "a", "b"),
        (["train/a.ply", "test/b.ply"], {}, "a", "b"),
        (["training/a.bin", "testing/b.bin"], {"training/a.txt": BOX}, "a", ""),
        ([f"points/{stem}.npy" for stem in "abcd"], LISTS, "ac", "b"),
    ],
)
def test_splits(tmp_path, clouds, others, train, val):
    assert stems(find(tmp_path, clouds, others)) == {"train": train, "val": val}


@pytest.mark.parametrize(
    ("clouds", "others", "finding"),
    [
        ([], {"a.obj": ""}, "has no cloud"),
        (["a.ply"], {"b.txt": BOX}, "b.txt has no cloud"),
        (["a.ply"], {"labels/b.json": "[]"}, "b.json has no cloud"),
        (["a.ply"], {"a.txt": BOX, "b.txt": "0 0 0 1 1 1 0 000003 0.9"}, "b.txt has no cloud"),
        (["a.ply"], {"a.txt": BOX, "labels/a.txt": BOX}, "both label"),
        (["a.ply", "a.pcd"], {}, "two clouds of one name"),
        (["train/a.ply", "val/a.ply"], {"labels/a.txt": BOX}, "may belong to"),
        (["train/a.ply", "val/b.ply", "c.ply"], {}, "c.ply is in no split's folder"),
        (["val/a.ply"], {}, "no training scan"),
        (["a.ply", "b.ply"], LISTS, "lists 'c'"),
    ],
)
def test_an_unclear_source_is_refused_with_what_was_found(tmp_path, clouds, others, finding):
    with pytest.raises(UsageError, match=finding):
        find(tmp_path, clouds, others)
