import zipfile

import numpy as np
import pytest

import fractaldb_gen
from fractaldb_gen import UsageError
from fractaldb_gen.store.sources import SOURCES, Source, Status


class Archive(Source):
    """zip://PATH: a dataset with no folder behind it."""

    def status(self, name):
        with self._archive() as archive:
            if name not in archive.namelist():
                raise FileNotFoundError(name)
            entry = archive.getinfo(name)
        return Status(entry.file_size, entry.CRC)

    def open(self, name):
        with self._archive() as archive:
            return archive.open(name)

    def _archive(self):
        return zipfile.ZipFile(self.location.removeprefix("zip://"))


@pytest.mark.parametrize("store", ["hdf5", "zarr", "recipe"])
def test_a_new_source_is_all_that_opening_a_url_needs(stores, tmp_path, monkeypatch, store):
    with zipfile.ZipFile(tmp_path / "db.zip", "w") as archive:
        for path in (stores / store).rglob("*"):
            archive.write(path, path.relative_to(stores / store))
    url = f"zip://{tmp_path}/db.zip"
    with pytest.raises(UsageError, match="is a URL"):
        fractaldb_gen.open(url)

    monkeypatch.setitem(SOURCES, "zip", Archive)
    remote = fractaldb_gen.open(url).scenes()
    remote.check(range(len(remote)))
    for ours, theirs in zip(fractaldb_gen.open(stores / store).scenes(), remote, strict=True):
        np.testing.assert_array_equal(ours.points, theirs.points)
