name: own-evaluator
seed: 1
problem:
  game: tetris
  evaluator: mine.py:evaluate
  weights:
    landing_height: 1.0
    holes: 1.0
  board: 10x8
measure:
  metric: lines_per_game
  estimator: count
  pieces: 4000
  block_pieces: 2000
  confirm_pieces: 4000
  racing: true
  max_pieces: 1000
  line_points: [40.0, 100.0, 300.0, 1200.0]
  danger: auto
search:
  method: one_at_a_time
  parameters:
    holes: [4.0]
