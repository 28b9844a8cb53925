import pytest

TOY = """\
seed: 3
problem:
  game: toy
  weights: {b: 1.25}
measure:
  pieces: 16_000
search:
  method: one_at_a_time
  parameters:
    a: [0, 2]
"""


@pytest.fixture
def write_config(toy_game, tmp_path, monkeypatch):
    """Writes the toy config to c.yaml in the working directory, with `old` replaced by `new`."""
    monkeypatch.chdir(tmp_path)

    def write(old="", new=""):
        assert old in TOY
        (tmp_path / "c.yaml").write_text(TOY.replace(old, new), encoding="utf-8")
        return "c.yaml"

    return write
