"""What a command asks for: a preset or a config, with the changes that its options make."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike, local_path
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.config import Published, read_config, read_preset
from fractaldb_gen.settings.dataset import Settings
from fractaldb_gen.settings.parsing import Tree


def read_settings(
    preset: str | None,
    config: PathLike | Mapping[str, Any] | None,
) -> tuple[Tree, Published | None]:
    """The unchecked settings of either, and the manifest if `config` is one."""
    if preset is not None and config is None:
        return read_preset(preset), None
    if preset is not None or config is None:
        raise UsageError("Give either a preset or a config, such as --preset paper.")
    if isinstance(config, Mapping):
        return dict(config), None
    path = local_path(config)
    tree, published = read_config(path)
    return _with_files_beside(tree, path.parent), published


def _with_files_beside(tree: Tree, folder: Path) -> Tree:
    """A config's calibration file is looked for beside it, and then in the current folder."""
    scenes = tree.get("scenes")
    if not isinstance(scenes, dict):
        return tree
    for key in ("camera", "beams"):
        name = scenes.get(key)
        if isinstance(name, str) and "." in name and os.path.isfile(folder / name):
            scenes = scenes | {key: folder / name}
    return tree | {"scenes": scenes}


def make_request(
    tree: Tree,
    changes: Iterable[str] | Mapping[str, Any],
    options: Tree,
    shard_size: int | str | None,
) -> Settings:
    """Checked settings, after the changes of --set and then the options that are not None."""
    tree = parsing.override(tree, changes)
    tree = parsing.override(
        tree, {key: value for key, value in options.items() if value is not None}
    )
    request = parsing.parse(Settings, tree)
    if shard_size is None:
        return request

    stages = request.stages
    if len(stages) > 1 and request.instances and request.instances.recipe_only:
        stages.remove("instances")  # 8 bytes each: a size for scenes would give countless files
    sizes = {f"{stage}.shard_size": shard_size for stage in stages}
    return parsing.parse(Settings, parsing.override(tree, sizes))
