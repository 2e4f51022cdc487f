import numpy as np
import pytest

from jaxslu.tasks import cache


def fail():
    raise OSError("disk full")


def test_the_cache_keeps_only_whole_results_and_is_private():
    with pytest.raises(OSError, match="disk full"):
        cache.cached("key", fail)
    assert cache.cached("key", lambda: "whole") == cache.cached("key", fail) == "whole"
    assert cache.cache_folder("prepared").stat().st_mode & 0o077 == 0


def test_large_arrays_are_mapped_and_come_back_in_their_places():
    arrays = [np.arange(cache.MAPPED_BYTES), np.arange(3), np.ones((cache.MAPPED_BYTES, 2), "i1")]
    found = cache.cached("arrays", lambda: arrays)
    assert all(map(np.array_equal, found, arrays))
    assert [array.flags.writeable for array in found] == [False, True, False]
