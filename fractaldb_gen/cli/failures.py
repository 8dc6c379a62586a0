"""Failures that come from outside the package, in words that a user can act on."""

import errno

from fractaldb_gen.core.errors import FractalError, UsageError

_MODULES_OF_EXTRAS = {
    "cluster": "distributed",
    "detect": "onnxruntime",
    "e57": "pye57 pyquaternion",
    "import": "PIL fast_simplification laspy mapbox_earcut pypcd4 scipy tinyobjloader trimesh",
    "preview": "matplotlib pydeck tensorboardX",
    "remote": "aiohttp botocore fsspec huggingface_hub platformdirs s3fs tenacity",
    "ros": "rosbags",
    "train": "onnx onnxscript torch typing_extensions",
}
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def explain(error: Exception) -> FractalError | None:
    """The error to show in its place, or None if it is a fault of ours that needs its traceback."""
    match error:
        case FractalError():
            return error
        case ModuleNotFoundError(name=str(name)):
            return _missing_extra(name.partition(".")[0])
        case MemoryError() | OSError(errno=errno.ENOMEM):
            return FractalError("Out of memory. Ask for fewer points, or fewer --workers.")
        case BrokenPipeError():
            return None  # click ends quietly
        case OSError():
            place = f"{error.filename}: " if error.filename else ""
            is_full = error.errno in _DISK_FULL
            advice = " Make room, and run the same command again." if is_full else ""
            return FractalError(f"{place}{error.strerror or error}.{advice}")
    return None


def _missing_extra(module: str) -> UsageError | None:
    for extra, modules in _MODULES_OF_EXTRAS.items():
        if module in modules.split():
            return UsageError(f"This needs {module}. Install the extra: fractaldb-gen[{extra}].")
    return None
