"""Find the shapes in a source that has a file or a folder for each class, and their splits."""

import unicodedata
from pathlib import Path
from typing import NamedTuple

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.importers import splits
from fractaldb_gen.formats.importers.models import Model, ModelsBySplit
from fractaldb_gen.formats.readers import READERS, xyz

_LAYOUTS = "CLASS.stl, CLASS/FILE, CLASS/train/FILE or train/CLASS/FILE"
_TEXT_ENDINGS = (".txt", ".csv")  # which notes and lists have too
_MAIN_ENDINGS = (".off", ".obj", ".ply", ".stl", ".npy")


class _Class(NamedTuple):
    folder: Path  # or its one file
    name: str
    shapes: dict[str | None, list[Path]]  # by split, with None for those in no split's folder


def find_shapes(
    source: Path, progress: Progress, *, may_share: bool = True
) -> tuple[list[str], ModelsBySplit]:
    """The names of the classes, and the files of each split in the order of their labels.

    With `may_share`, a class that has no shape to spare for validation has all in both splits.
    """
    shapes = _shape_files(source, progress)
    root = _skip_wrappers(source, shapes)
    if root != source:
        progress.note(f"The classes are in {root}.")
    classes = _classes(root, shapes)
    folders = [one.folder for one in classes]
    names = sources.class_names(folders, [one.name for one in classes])
    if len(classes) == 1:
        progress.note(f"There is one class: {folders[0]}.")

    hold_out = not any(one.shapes["val"] for one in classes)
    models: ModelsBySplit = {"train": [], "val": []}
    in_both = []
    for label, one in enumerate(classes):
        training = one.shapes["train"] + one.shapes[None]
        if not training:
            raise UsageError(f"{one.folder} has no training shape ({', '.join(READERS)}).")
        training, validation = (
            splits.hold_out(training) if hold_out else (training, one.shapes["val"])
        )
        if may_share and hold_out and not validation:
            validation = training
            in_both.append(names[label])
        models["train"] += [Model(label, path) for path in training]
        models["val"] += [Model(label, path) for path in validation]
    if hold_out and models["val"] and len(in_both) < len(classes):
        progress.note("There are no test/ folders: every fifth shape of a class is for validation.")
    if in_both:
        progress.note(
            f"Classes of under five shapes have them in both splits: {', '.join(in_both):.200}."
        )
    return names, models


def _shape_files(source: Path, progress: Progress) -> list[Path]:
    files = list(sources.walk(source))
    readable = [path for path in files if path.suffix.lower() in READERS]
    taken = {path.with_suffix("") for path in readable if path.suffix.lower() in _MAIN_ENDINGS}
    gltf_folders = {path.parent for path in sources.with_ending(readable, ".gltf")}
    shapes = [path for path in readable if _is_shape(path, source, taken, gltf_folders)]

    kept = set(shapes)
    skipped = [path for path in files if path not in kept and path.parent != source]
    if skipped:
        progress.note(f"Left out {len(skipped):,} files that are no shapes, such as {skipped[0]}.")
    return shapes


def _is_shape(path: Path, source: Path, taken: set[Path], gltf_folders: set[Path]) -> bool:
    """Whether a readable file is a shape, and not a note, a list, or what comes with a shape."""
    ending = path.suffix.lower()
    if ending in _MAIN_ENDINGS:
        return True
    if path.with_suffix("") in taken:  # the labels of `a.off`, or a copy in another format
        return False
    if ending == ".bin":
        return path.parent not in gltf_folders
    if ending in _TEXT_ENDINGS:
        return path.parent != source and not sources.is_note(path) and xyz.has_rows_of_numbers(path)
    return True


def _split_of(name: str) -> str | None:
    split = splits.named_by(name)
    return "val" if split == "test" else split


def _skip_wrappers(root: Path, shapes: list[Path]) -> Path:
    """Go down from a source that is too high, as the folder that an archive was unpacked in is."""
    routes = {sources.folders_to(path, root) for path in shapes}
    tops = {route[:1] for route in routes}
    if len(tops) != 1 or () in tops:
        return root
    [(top,)] = tops
    if _split_of(top) or not _holds_classes({route[1:] for route in routes}):
        return root
    return _skip_wrappers(root / top, shapes)


def _holds_classes(routes: set[tuple[str, ...]]) -> bool:
    """Whether a folder with these routes to its shapes holds classes, and is none itself."""
    if any(_split_of(name) for route in routes for name in route[1:]):
        return True  # its splits lie deeper than a class's do
    below: dict[str | None, set[str]] = {"train": set(), "val": set(), None: set()}
    for route in routes:
        if len(route) > 1:
            below[_split_of(route[0])].add(route[1])
    return bool(below["train"] & below["val"])  # one shape's folder is never in both splits


def _classes(root: Path, shapes: list[Path]) -> list[_Class]:
    if not shapes:
        raise UsageError(f"{root} has no shape ({', '.join(READERS)}) in the layout {_LAYOUTS}.")
    loose = [path for path in shapes if path.parent == root]
    if loose == shapes:
        return [_Class(path, path.stem, {"train": [], "val": [], None: [path]}) for path in loose]
    if loose:
        raise _wrong_layout(loose[0], "It is in no class's folder, and other shapes are.")

    tops = {sources.folders_to(path, root)[0] for path in shapes}
    if all(map(_split_of, tops)):
        return _classes_in_splits(root, shapes)
    # One such name alone may be a class, as trains are.
    if {"train", "val"} <= set(map(_split_of, tops)):
        other = min(name for name in tops if not _split_of(name))
        raise _wrong_layout(root / other, "It stands beside the folders of splits.")
    return _splits_in_classes(root, shapes)


def _empty_class(folder: Path) -> _Class:
    return _Class(folder, folder.name, {"train": [], "val": [], None: []})


def _classes_in_splits(root: Path, shapes: list[Path]) -> list[_Class]:
    """train/CLASS/FILE."""
    classes: dict[str, _Class] = {}
    for path in shapes:
        split, *below = sources.folders_to(path, root)
        if not below:
            raise _wrong_layout(path, "It is in no class's folder.")
        name = unicodedata.normalize("NFC", below[0])
        one = classes.setdefault(name, _empty_class(root / split / below[0]))
        one.shapes[_split_of(split)].append(path)
    return sorted(classes.values(), key=lambda one: sources.natural_order(one.folder.name))


def _splits_in_classes(root: Path, shapes: list[Path]) -> list[_Class]:
    """CLASS/FILE and CLASS/train/FILE."""
    classes = {path.name: _empty_class(path) for path in sources.visible(root) if path.is_dir()}
    for path in shapes:
        name, *below = sources.folders_to(path, root)
        split = _split_of(below[0]) if below else None
        if split is None and any(map(_split_of, below)):
            raise _wrong_layout(path, f"Is {root / name} the source?")
        classes[name].shapes[split].append(path)
    if len(classes) == 1:
        _refuse_hidden_classes(*classes.values())
    return list(classes.values())


def _refuse_hidden_classes(only: _Class) -> None:
    """A lone class whose shapes are in groups is more likely a dataset, seen from too high.

    A folder for each shape, as ShapeNet has, is no such group.
    """
    for split, shapes in only.shapes.items():
        depth = 1 if split else 0
        groups = [sources.folders_to(path, only.folder)[depth : depth + 1] for path in shapes]
        if all(groups) and 1 < len(set(groups)) < len(shapes):
            (first,), (last,) = groups[0], groups[-1]
            raise UsageError(
                f"{only.folder} would be the only class, and has folders such as {first} and "
                f"{last}. If those are classes, give it as the source. If not, put its shapes "
                "in one folder."
            )


def _wrong_layout(path: Path, finding: str) -> UsageError:
    return UsageError(f"{path} does not follow the layout {_LAYOUTS}. {finding}")
