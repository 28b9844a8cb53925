name: format-1
seed: 1
problem:
  game: tetris
  evaluator: tengstrand-2011
  weights: {}
  board: 10x8
measure:
  metric: lines_per_game
  estimator: count
  pieces: 80000
  block_pieces: 10000
  racing: true
  max_pieces: 1000
  line_points: [40.0, 100.0, 300.0, 1200.0]
  danger: auto
search:
  method: one_at_a_time
  parameters:
    altitude: [0.3, 3.0]
