import os

import pytest

from tests.support.namespace import private_network


@pytest.fixture
def network():
    if os.geteuid():
        pytest.skip("driving a generator directly needs root")
    with private_network():
        yield
