import doctest
from pathlib import Path

import numpy as np


def test_the_examples_run():
    with np.printoptions():  # The page sets its own.
        result = doctest.testfile(str(Path(__file__).parents[2] / "docs" / "crf.md"), False)
    assert result.attempted > 10
    assert not result.failed
