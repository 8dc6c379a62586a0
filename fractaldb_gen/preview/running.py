"""`preview`: choose what to make of a dataset or of runs, and save it."""

from pathlib import Path

from fractaldb_gen import dataset
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.preview import PICTURES
from fractaldb_gen.preview.request import Request
from fractaldb_gen.store import files

_SCENES_IN_A_PAGE = 10


def preview(
    folder: str,
    to: Path,
    kind: str | None = None,
    *,
    split: str | None = None,
    scene: int | None = None,
    page: int | None = None,
    count: int | None = None,
    run: Path | None = None,
) -> None:
    """Save a page of scenes, or a kind of `PICTURES`. The default is a scene, if there are any."""
    is_page = to.suffix.lower() == ".html"
    if not is_page and to.suffix.lower() != ".png":
        raise UsageError(f"{to} must end in .png or .html.")
    if is_page and kind not in (None, "scene"):
        raise UsageError(f"--{kind} draws a picture, so --to must end in .png.")
    if not is_page and (run or count):
        raise UsageError("--run and --count make a page, so --to must end in .html.")

    db = dataset.open(folder)
    kind = kind or ("scene" if is_page or db.settings.scenes else "categories")
    if page and kind not in ("categories", "instances"):
        raise UsageError("--page goes with --categories or --instances.")
    has_only_val = db.settings.scenes and not db.settings.scenes.n
    split = split or ("val" if has_only_val else "train")
    request = Request(db, split, scene or 0, page or 1)
    if is_page:
        from fractaldb_gen.preview.page import html

        files.replace(to, html(request, count or _SCENES_IN_A_PAGE, run).encode())
    else:
        from fractaldb_gen.preview.drawing import png

        files.replace(to, png(lambda: PICTURES[kind](request)))
