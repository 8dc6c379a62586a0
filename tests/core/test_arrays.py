import platform

import pytest
from support import python

FAULTS_OF_THE_FIFTH_ROUND = """
import resource
import numpy as np
import fractaldb_gen.dataset
import fractaldb_gen.loaders.votenet
from fractaldb_gen.core.arrays import reuse_freed_memory

{ask}
for _ in range(5):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    temporaries = [np.ones(300_000) for _ in range(5)]
    del temporaries
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is glibc that hands memory back")
def test_the_memory_of_temporary_arrays_is_reused_once_that_is_asked_for():
    assert int(python(FAULTS_OF_THE_FIFTH_ROUND.format(ask=""))) > 1000  # of 2,930 pages
    assert int(python(FAULTS_OF_THE_FIFTH_ROUND.format(ask="reuse_freed_memory()"))) < 100
