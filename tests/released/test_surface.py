"""A program written against a release keeps working."""

from pathlib import Path

from tests.released.surface import facts


def test_every_released_name_argument_flag_key_and_preset_is_still_offered():
    releases = Path(__file__).parent.glob("*.txt")
    promised = {line for release in releases for line in release.read_text("utf-8").splitlines()}
    assert "experiments.sweep --time-limit" in promised
    assert sorted(promised - set(facts())) == []
