import tarfile
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def unpacked(request, tmp_path_factory):
    """A folder with the contents of the module's ARCHIVE. Tests must not change them."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name(request.module.ARCHIVE)) as archive:
        archive.extractall(folder, filter="data")
    return folder
