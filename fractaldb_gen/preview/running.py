"""`preview`: choose what to make of a dataset, and save it."""

from pathlib import Path

from fractaldb_gen import dataset
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.preview import PICTURES
from fractaldb_gen.preview.request import Request, find_scene
from fractaldb_gen.store import files


def preview(
    folder: str,
    to: Path,
    kind: str | None = None,
    *,
    split: str | None = None,
    scene: str | None = None,
    page: int | None = None,
    count: int | None = None,
    run: Path | None = None,
    worst: bool = False,
    min_score: float | None = None,
    progress: Progress = SILENT,
) -> None:
    """Save a page of scenes, or a kind of `PICTURES`. The default is a scene, if there are any."""
    as_page = is_page(to, needs_one=bool(run or count))
    if as_page and kind not in (None, "scene"):
        raise UsageError(f"--{kind} draws a picture, so --to must end in .png.")
    if worst and scene is not None:
        raise UsageError("Choose one of --scene and --worst.")

    db = dataset.open(folder)
    kind = kind or ("scene" if as_page or db.settings.scenes else "categories")
    if page and kind not in ("categories", "instances"):
        raise UsageError("--page goes with --categories or --instances.")
    split, row = (split, 0) if scene is None else find_scene(db, scene, split)
    scenes = db.settings.scenes
    takes_val = scenes and (not scenes.n or (worst and scenes.val))
    request = Request(db, split or ("val" if takes_val else "train"), row, page or 1)
    if not as_page:
        from fractaldb_gen.preview.drawing import png

        files.replace(to, png(lambda: PICTURES[kind](request)))
        return

    from fractaldb_gen.preview import browsing

    browsing.save(request, to, count, run, worst, min_score, progress)


def is_page(to: Path, *, needs_one: bool) -> bool:
    """Whether `to` names a page, and not a picture."""
    ending = to.suffix.lower()
    if ending not in (".png", ".html"):
        raise UsageError(f"{to} must end in .png or .html.")
    if needs_one and ending != ".html":
        raise UsageError("--run and --count make a page, so --to must end in .html.")
    return ending == ".html"
