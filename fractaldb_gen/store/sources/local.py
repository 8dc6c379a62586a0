"""A dataset's folder on this machine."""

import functools
import shutil
from pathlib import Path

from fractaldb_gen.core.paths import PathLike, local_path
from fractaldb_gen.store import files
from fractaldb_gen.store.sources.base import DiskSource, Target


class LocalFolder(DiskSource, Target):
    """A folder on a mounted file system, which is also the only place that we build in."""

    def __init__(self, location: PathLike) -> None:
        self.path: Path = local_path(location).absolute()
        self._prefix = f"{self.path}/"
        super().__init__(self.path)

    def file(self, name: str) -> str:
        return self._prefix + name

    def put(self, named: dict[str, Path]) -> None:
        for name, file in named.items():
            files.make_whole(
                files.inside(self.path, name), functools.partial(shutil.copyfile, file)
            )
