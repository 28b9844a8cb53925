name: hidden-layer
seed: 1
problem:
  game: tetris
  evaluator: dellacherie
  weights: {}
  board: 6x6
measure:
  metric: lines_per_game
  estimator: count
  pieces: 10000
  block_pieces: 5000
  racing: true
  max_pieces: 1000
  line_points: [40.0, 100.0, 300.0, 1200.0]
  danger: auto
search:
  method: learn
  fits: 1
  settings:
    backups: 20000
    features:
    - height
    - step
    hidden_layer: true
    layer_from: 10000
  variants: {}
