name: splitting
seed: 1
problem:
  game: tetris
  evaluator: dt10
  weights: {}
  board: 10x10
measure:
  metric: lines_per_game
  estimator: splitting
  pieces: 12000
  block_pieces: 6000
  confirm_pieces: 12000
  racing: true
  max_pieces: 1000
  line_points: [40.0, 100.0, 300.0, 1200.0]
  warm_up: 80
  danger: auto
search:
  method: one_at_a_time
  parameters:
    holes: [-4.0]
