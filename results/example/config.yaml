name: example
seed: 1
problem:
  game: tetris
  evaluator: tengstrand-2011
  weights: {}
  board: 10x10
measure:
  metric: lines_per_game
  estimator: count
  pieces: 800000
  block_pieces: 50000
  racing: true
  max_pieces: 1000
  line_points: [40.0, 100.0, 300.0, 1200.0]
  danger: auto
search:
  method: one_at_a_time
  parameters:
    altitude: [0.5, 1, 2, 3, 5, 8]
    area_width_1: [2, 3, 4.25, 6, 8]
    hollow_1: [0.2, 0.4, 0.553, 0.7, 0.85]
