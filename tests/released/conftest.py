import pytest

from tests.released.support import unpack


@pytest.fixture(autouse=True)
def released_project(isolated):
    unpack()
