import pytest

from tests.support import write


@pytest.fixture
def tally(tmp_path):
    """A file to which an agent can add a line for each run."""
    return write(tmp_path / "runs.txt", "")
