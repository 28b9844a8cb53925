name: mirrored
seed: 1
problem:
  game: tetris
  evaluator: dt10
  weights: {}
  board: 10x12
measure:
  metric: lines_per_game
  estimator: splitting
  pieces: 6400
  block_pieces: 6400
  racing: true
  max_pieces: 1000
  line_points: [40.0, 100.0, 300.0, 1200.0]
  warm_up: 100
  danger: auto
search:
  method: mirrored
  parameters:
    holes: {}
    landing_height: {}
  population: 4
  generations: 2
  step: 1.0
  averaging: 0.25
  rate: 1.5
  shaping: 20.0
  renewal: 20
