# yaml-language-server: $schema=schema.json
# Tune an evaluator of your own, written in Python.
# Its function is in my_evaluator.py. Add a feature there and its weight here.

seed: 1

problem:
  board: 10x10
  rules: drop
  evaluator: my_evaluator.py:evaluate
  weights:                      # any names; the function gets the values in this order
    landing_height: 1
    eroded_cells: -1
    row_transitions: 1
    column_transitions: 1
    holes: 4
    wells: 1

measure:
  estimator: count
  pieces: 3_200_000
  confirm_pieces: 25_000_000    # at most: the test stops once the gain is known

search:
  method: one_at_a_time
  parameters:
    column_transitions: [1, 1.5, 2, 3]
    holes: [1, 2, 4, 6]
