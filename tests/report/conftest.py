from functools import cache

import pytest

from tests.report.gallery import CONFIGS, play


@pytest.fixture(scope="session")
def gallery(tmp_path_factory):
    """The finished run of that name, played on first use. Tests must not change its folder."""
    folder = tmp_path_factory.mktemp("gallery")
    return cache(lambda name: play(CONFIGS[name], folder / name, report=True))
