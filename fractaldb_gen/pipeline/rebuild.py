"""Hold a dataset that was built from a published manifest against that manifest."""

from typing import Any

from msgspec.structs import replace

from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.config import Published
from fractaldb_gen.settings.dataset import Settings
from fractaldb_gen.stages.stage import changed_part
from fractaldb_gen.store.manifest import Manifest, StageRecord, check_version


def check_possible(original: Published, path: str) -> None:
    """Refuse a manifest whose dataset its settings cannot make."""
    check_version(original.format_version, path)
    if any(record.get("imported") for record in original.stages.values()):
        raise UsageError(f"{path} describes imported data, which settings cannot rebuild.")


def in_its_edition(request: Settings, original: Published) -> Settings:
    """The request, with the manifest's edition unless it names another."""
    published = parsing.parse(Settings, original.settings)
    return replace(request, edition=request.edition or published.own_edition)


def has_settings(original: Published, request: Settings) -> bool:
    """Whether the request is for the manifest's very content."""
    published = parsing.parse(Settings, original.settings)
    return _deciding_content(published) == _deciding_content(request)


def compare(original: Published, request: Settings, rebuilt: Manifest, progress: Progress) -> None:
    """Say that the rebuild is the original, or why they cannot be compared. Raise if it is not."""
    if not original.digest:
        progress.note("The manifest is of an unfinished dataset, and has no digest to compare.")
        return
    if not has_settings(original, request):
        progress.note("The settings are not the manifest's, so the digests are not compared.")
        return

    digest = rebuilt.digest_through(*request.stages)
    if digest != original.digest:
        raise FractalError(
            f"The digest does not match: {digest}, and the manifest has {original.digest}."
        )
    for name in request.stages:
        if evidence := _other_points(original.stages.get(name, {}), rebuilt.stages[name]):
            raise FractalError(
                f"The digest matches, but the recipe of {name} gives other points here: "
                f"{evidence}. Use the release that wrote the manifest."
            )
    progress.note("The digest matches the manifest's.")


def _other_points(there: dict[str, Any], here: StageRecord) -> str | None:
    """Any sign that two recipes with one digest give different points."""
    if not here.probes:  # its points are stored, and so are in the digest
        return None
    if change := changed_part(there.get("method") or {}, here.method or {}):
        return f"the manifest's was made by {change}"
    if there.get("probes") and there["probes"] != here.probes:
        return "its probe items differ from the manifest's"
    return None


def _deciding_content(settings: Settings) -> Settings:
    """Without the format, the shard sizes and the credits."""
    sections = {name: replace(getattr(settings, name), shard_size=None) for name in settings.stages}
    return Settings(seed=settings.seed, edition=settings.edition_of("scenes"), **sections)
