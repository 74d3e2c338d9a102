import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and matching cases, which is not part of the project."""
    folder = Path(os.environ.get("LEXSPAN_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("the public corpora are absent: set LEXSPAN_SHARED to the folder that holds data/")
    return folder
