"""Reading what a stage has stored."""

from fractaldb_gen.core.arrays import Arrays
from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.stages.schema import StageSchema
from fractaldb_gen.store.manifest import Manifest
from fractaldb_gen.store.reader import Reader
from fractaldb_gen.store.sources import Source


class StoredStage(StageSchema):
    """A stage's tables in a folder, or at a URL."""

    def __init__(self, source: Source, manifest: Manifest) -> None:
        super().__init__(manifest)
        self.source = source
        self._readers: dict[str, Reader] = {}

    @property
    def is_input(self) -> bool:
        """Whether later stages make their points from this one's stored points."""
        return False

    def reader(self, split: str) -> Reader:
        """Files that points are made from are hashed first, as their damage would go unseen."""
        if split not in self._readers:
            if not self.record.complete:
                raise FractalError(
                    f"The {self.name} in {self.source} are unfinished. Run their command again."
                )
            self._readers[split] = Reader(
                self.source,
                self.manifest,
                self.tables[split],
                check_first=self.is_recipe or self.is_input,
            )
        return self._readers[split]

    def read_stored(self, split: str, row: int, *names: str) -> Arrays:
        """Some stored arrays of one item, or all."""
        return self.reader(split).read_item(row, *names)
