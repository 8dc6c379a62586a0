import ast
import sys

from support import ROOT

from fractaldb_gen.cli.failures import explain

ALWAYS_INSTALLED = {"click", "fractaldb_gen", "google_crc32c", "h5py", "llvmlite", "msgspec"}
ALWAYS_INSTALLED |= {"numba", "numpy", "rich", "xxhash", "yaml", "zarr", *sys.stdlib_module_names}


def imported_libraries():
    """By the package, but for the adapters, which run in other codebases."""
    for path in (ROOT / "fractaldb_gen").rglob("*.py"):
        if "adapters" in path.parts:
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_each_library_that_may_be_missing_names_an_extra():
    optional = set(imported_libraries()) - ALWAYS_INSTALLED - {"google"}  # onnx brings protobuf
    advice = {name: str(explain(ModuleNotFoundError(name=name))) for name in optional}
    assert [name for name in optional if "fractaldb-gen[" not in advice[name]] == []
    assert "fractaldb-gen[import]" in advice["scipy"]  # which should not cost a user PyTorch
