import numpy as np
import pytest

from fractaldb_gen.detection.folding import folded


@pytest.mark.parametrize("seed", range(5))
def test_each_thing_keeps_its_surroundings_and_can_be_put_back(seed):
    random = np.random.default_rng(seed)
    picture = random.integers(256, size=(208, 160, 24), dtype=np.uint8)
    standing = random.uniform(0, [208, 160], (3, 2))
    left = folded(picture, standing, band=4, multiple=16)
    rows, columns, _ = left.picture.shape
    assert rows % 16 == columns % 16 == 0
    assert rows * columns <= 80 * 80

    corners = 4 * np.indices((rows // 4, columns // 4)).reshape(2, -1).T
    origins = corners + left.skipped(np.arange(len(corners)))
    for (x, y), (true_x, true_y) in zip(corners, origins, strict=True):
        square = picture[true_x : true_x + 4, true_y : true_y + 4]
        assert (left.picture[x : x + 4, y : y + 4] == square).all()
    for cell in (standing[:, None] + [[-8, -8], [0, 0], [8, 8]]).reshape(-1, 2).clip(0, [207, 159]):
        assert (origins == cell // 4 * 4).all(axis=1).any()


def test_a_full_picture_stays_whole():
    picture = np.random.default_rng(0).integers(256, size=(48, 32, 24), dtype=np.uint8)
    standing = np.linspace([0, 0], [47, 31], 10)
    assert (folded(picture, standing, band=4, multiple=16).picture == picture).all()
