name: stepped
seed: 1
problem:
  game: tetris
  evaluator: dellacherie
  weights: {}
  board: 10x8
measure:
  metric: filled_cells
  estimator: auto
  pieces: 2000
  block_pieces: 1000
  confirm_pieces: 2000
  racing: true
  max_pieces: 1000
  line_points: [40.0, 100.0, 300.0, 1200.0]
  danger: auto
search:
  method: grid
  parameters:
    holes:
      min: -5.0
      max: -3.0
      step: 0.25
