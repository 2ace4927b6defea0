import zlib

import numpy as np
import pytest

pytest.register_assert_rewrite("conformance")


@pytest.fixture
def rng(request):
    """A generator seeded by the test's name, so that each test has its own data, the same in every run."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))
