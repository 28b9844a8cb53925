import pytest


@pytest.fixture(scope="module", autouse=True)
def workers_at_full_priority():
    """At Ray's usual priority they would starve beside other tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_worker_niceness", "0")
        yield
