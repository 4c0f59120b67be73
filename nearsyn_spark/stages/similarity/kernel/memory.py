"""Memory for arrays that the search reads out of order."""

import numpy as np

from nearsyn_spark.numeric.arrays import Array

CACHE_LINE_BYTES = 64
HUGE_PAGE_BYTES = 2 << 20
LEAST_BYTES_FOR_HUGE_PAGES = 64 << 10  # The processor remembers where this much is, even in pages of 4 KB.


def aligned_zeros(shape: int | tuple[int, ...], dtype: type = np.float32) -> Array:
    """Return zeros that start on a cache line, and if they are many, that lie in huge pages.

    In small pages, most random reads first have to look up their page. NumPy asks Linux for huge ones from 4 MB on,
    which numba never does, and only whole ones are given.
    """
    wanted = int(np.prod(shape)) * np.dtype(dtype).itemsize
    alignment = HUGE_PAGE_BYTES if wanted >= LEAST_BYTES_FOR_HUGE_PAGES else CACHE_LINE_BYTES
    memory = np.empty(wanted + 2 * alignment, np.uint8)
    start = -memory.ctypes.data % alignment
    zeros = memory[start : start + wanted]
    zeros.fill(0)
    return zeros.view(dtype).reshape(shape)
