name: paused
seed: 1
problem:
  game: tetris
  evaluator: dt10
  weights: {}
  board: 10x8
measure:
  metric: lines_per_game
  estimator: auto
  pieces: 40000
  racing: true
  max_pieces: 1000
  line_points: [40.0, 100.0, 300.0, 1200.0]
  danger: auto
search:
  method: auto
  parameters:
    holes: {}
    landing_height: {}
    row_transitions: {}
  budget: 200000
  confirm_share: 1.0
