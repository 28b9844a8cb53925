name: learn
seed: 1
problem:
  game: tetris
  evaluator: dellacherie
  weights: {}
  board: 10x8
measure:
  metric: lines_per_game
  estimator: count
  pieces: 10000
  block_pieces: 5000
  confirm_pieces: 10000
  racing: true
  max_pieces: 1000
  line_points: [40.0, 100.0, 300.0, 1200.0]
  warm_up: 20
  danger: auto
search:
  method: learn
  fits: 1
  settings:
    backups: '20_000'
    features:
    - height
    - step
    - row_cover
  variants: {}
