from support import python

WITHOUT_FLOCK = """
import errno, fcntl
def unsupported(*_):
    raise OSError(errno.ENOSYS, "Function not implemented")
fcntl.flock = unsupported

from fractaldb_gen.core.random import draw
print(draw(1, 2), len(draw.stats.cache_hits))
"""

# Each save finds the index empty, and the first job's index is the one that lasts.
RACE = """
from pathlib import Path
from fractaldb_gen.core.random import uniform
uniform(1, 2, 0.0, 1.0)
[index] = Path(uniform.stats.cache_path).glob("*uniform*.nbi")
first = index.read_bytes()
index.unlink()
uniform(1, 2, 0j, 1j)
index.write_bytes(first)
"""
AFTER_RACE = """
from fractaldb_gen.core.random import uniform
print(type(uniform(1, 2, 0.0, 1.0)).__name__, len(uniform.stats.cache_hits))
"""


def test_compiled_code_is_cached_on_a_file_system_without_locks(tmp_path):
    env = {"NUMBA_CACHE_DIR": str(tmp_path)}
    value, hits = python(WITHOUT_FLOCK, env).split()
    assert hits == "0"
    assert python(WITHOUT_FLOCK, env).split() == [value, "1"]


def test_jobs_that_compile_at_once_never_get_each_others_code(tmp_path):
    env = {"NUMBA_CACHE_DIR": str(tmp_path)}
    python(RACE, env)
    assert python(AFTER_RACE, env).split() == ["float", "1"]


def test_a_kernel_is_compiled_once_for_all_the_constants_that_it_is_given(tmp_path):
    code = """
from fractaldb_gen.core.random import draw
from fractaldb_gen.shapes.ifs.orbits import map_count
map_count(5)
draw(5, 1)
print(len(draw.signatures))
"""
    assert python(code, {"NUMBA_CACHE_DIR": str(tmp_path)}).strip() == "1"
