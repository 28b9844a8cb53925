name: auto
seed: 1
problem:
  game: tetris
  evaluator: dellacherie
  weights:
    holes: -1.0
  board: 10x8
measure:
  metric: lines_per_game
  require:
    filled_cells:
      max: 30.0
  estimator: count
  pieces: 10000
  block_pieces: 1000
  racing: true
  max_pieces: 1000
  line_points: [40.0, 100.0, 300.0, 1200.0]
  danger: auto
search:
  method: auto
  parameters:
    holes: {}
    landing_height: {}
  budget: 60000
  population: 8
  confirm_share: 1.0
