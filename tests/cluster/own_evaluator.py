"""A real Tetris experiment, with an evaluator in a user's file."""

EVALUATOR = """
def evaluate(rows, width, landing_height, lines, eroded_cells, weights):
    holes, covered = 0, 0
    for row in rows:
        for x in range(width):
            holes += (covered & ~row) >> x & 1
        covered |= row
    return weights[0] * holes + weights[1] * landing_height
"""
CONFIG = """
problem:
  board: 10x12
  rules: drop
  evaluator: mine.py:evaluate
  weights: {holes: 4, height: 1}
measure: {estimator: count, pieces: 1_000_000, racing: false}
search:
  method: one_at_a_time
  parameters: {holes: [1, 2, 3, 6]}
"""


def write_config(folder):
    (folder / "mine.py").write_text(EVALUATOR)
    (folder / "mine.yaml").write_text(CONFIG)
    return "mine.yaml"
