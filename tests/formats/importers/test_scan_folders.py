"""Which files of a source are scans, with which labels, and of which split."""

import numpy as np
import pytest
from support import write_files

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.importers.benchmark_folders import find_scans
from fractaldb_gen.settings.imports import ScanImport

CLOUD = "0 0 0\n1 2 3\n" * 8
POSE = "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"
BOX = "0 0 0 1 1 1 0 chair\n"


def find(tmp_path, clouds, others=None, **settings):
    write_files(tmp_path, dict.fromkeys(clouds, CLOUD) | (others or {}))
    return find_scans(tmp_path, ScanImport(**settings)).scans


def stems(scans):
    return {split: "".join(scan.cloud.stem for scan in scans[split]) for split in scans}


@pytest.mark.parametrize(
    "labels_of",
    [
        {"a.ply": "a.txt", "b.PCD": "b.TXT", "c.xyz": None, "d.asc": None},
        {"a.txt": "labels/a.txt", "b.txt": "b.json"},
        {"a.ply": "annotations/a.txt", "b.ply": "b.csv"},
        {"a.csv": "a.txt", "b.txt": "b.csv"},
        {"ds0/pointcloud/a.pcd": "ds0/ann/a.pcd.json"},
        {"a.pcd.bin": "a.txt", "b.pcd.bin": "b.pcd.txt"},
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
    others |= {"a_pose.txt": POSE, "a_pose.npy": np.eye(4), "poses.txt": CLOUD}
    others |= {"aux_lidar/front/a.pcd": CLOUD}
    scans = find(tmp_path, labels_of, others, unlabelled="empty")
    expected = {tmp_path / cloud: name and tmp_path / name for cloud, name in labels_of.items()}
    assert {scan.cloud: scan.labels for scan in scans["train"] + scans["val"]} == expected


def test_scans_without_a_label_file_may_be_left_out(tmp_path):
    labels = {"a.txt": BOX, "c.txt": ""}
    scans = find(tmp_path, ["a.ply", "b.ply", "c.ply"], labels, unlabelled="omit")
    assert stems(scans) == {"train": "ac", "val": ""}


LISTS = {"ImageSets/train.txt": "a\r\nc\r\n", "ImageSets/val.txt": "b"}


@pytest.mark.parametrize(
    ("clouds", "others", "train", "val"),
    [
        ([f"{stem}.ply" for stem in "abcdefghijk"], {}, "abcdfghik", "ej"),
        (["x/Train/a.ply", "x/validation/b.ply", "x/test/c.ply"], {}, "a", "b"),
        (["val/a.ply"], {}, "", "a"),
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
        (["a.ply"], {"a_boxes.csv": "0,0,0,1,1,1,0,3\n" * 40}, "a_boxes.csv has no cloud"),
        (["a.ply"], {"a_boxes.npy": np.ones((20, 7))}, "may be points or boxes"),
        (["a.ply", "track.txt"], {}, "track.txt may be a cloud, or go with"),
        (["a.ply", "b.ply"], {"a.txt": BOX}, "1 of 2 scans have no label file, such as .*b.ply"),
        (["a.pcd"], {"frame_pointcloud_map.json": "{}"}, "Supervisely's episodes"),
        (["a.ply", "b.ply"], LISTS, "lists 'c'"),
    ],
)
def test_an_unclear_source_is_refused_with_what_was_found(tmp_path, clouds, others, finding):
    with pytest.raises(UsageError, match=finding):
        find(tmp_path, clouds, others)
