import platform

import pytest
from support import python

FAULTS_OF_THE_FIFTH_ROUND = """
import resource
import numpy as np
import fractaldb_gen.dataset

for _ in range(5):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    temporaries = [np.ones(300_000) for _ in range(5)]
    del temporaries
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is glibc that hands memory back")
def test_the_memory_of_temporary_arrays_is_reused():
    assert int(python(FAULTS_OF_THE_FIFTH_ROUND)) < 100  # of 2,930 pages
