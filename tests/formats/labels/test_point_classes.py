import numpy as np
import pytest
from support import write_files

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.labels.point_classes import read_point_classes


def read(tmp_path, text):
    return read_point_classes(write_files(tmp_path, {"names.txt": text}) / "names.txt")


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("wall\nfloor mat", [1, 0, -1]),
        ("\ufeff# classes\r\n wall \r\n\r\nfloor mat\r\n\r\n", [1.0, 0.0, 255.0]),
        ("1: wall\n40 floor mat\n", [40, 1, -100]),
        ("-1 unlabeled\n0 wall\n1 floor mat\n", [1, 0, -1]),
        ('id,name\n"3","wall"\n5,floor mat,\n', [5, 3, -1]),
        ("Class;ID\nwall;3\nfloor mat;5\n", [5, 3, -1]),
        ("1. wall #first\n2. floor mat\n9. floor mat", [9, 1, -1]),
    ],
)
def test_labels_become_rows_of_the_names(tmp_path, text, labels):
    classes = read(tmp_path, text)
    assert classes.names == ["wall", "floor mat"]
    assert classes.segments(np.array(labels), tmp_path).tolist() == [1, 0, -1]


@pytest.mark.parametrize("label", [2, 0.5, np.nan])
def test_a_label_without_a_name_is_refused(tmp_path, label):
    with pytest.raises(UsageError, match=rf"a\.ply has a point with the label {label}"):
        read(tmp_path, "wall\nfloor").segments(np.array([0, label]), tmp_path / "a.ply")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "0 names"),
        ("a\nb\na", "'a' on 2 lines"),
        ("1 a\n1 b", "1 on 2 lines"),
        ("My classes\n0 wall\n1 floor", "line 1: 'My classes' has no label"),
        ("wall 1\nfloor 0", "may be labels, or parts of names"),
        ("a" * 200_000, "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_list_is_refused(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        read(tmp_path, text)
