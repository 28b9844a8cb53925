name: mirrored
seed: 1
problem:
  game: tetris
  evaluator: tengstrand-1.3
  weights: {}
  board: 10x8
measure:
  metric: lines_per_game
  estimator: auto
  pieces: 7000
  block_pieces: 7000
  confirm_pieces: 7000
  racing: true
  max_pieces: 1000
  line_points: [40.0, 100.0, 300.0, 1200.0]
  warm_up: 100
  danger: auto
search:
  method: mirrored
  parameters:
    altitude: {}
    hollow_1: {}
  population: 4
  generations: 2
  step: 1.0
  rate: 1.5
  shaping: 20.0
  renewal: 20
  averaging: 0.25
