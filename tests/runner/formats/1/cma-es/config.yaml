name: cma-es
seed: 1
problem:
  game: tetris
  evaluator: dellacherie
  weights: {}
  board: 10x8
measure:
  metric: lines_per_game
  estimator: auto
  pieces: 10000
  block_pieces: 5000
  confirm_pieces: 10000
  racing: true
  max_pieces: 1000
  line_points: [40.0, 100.0, 300.0, 1200.0]
  danger: auto
search:
  method: cma_es
  parameters:
    holes:
      min: -8.0
      max: 0.0
    landing_height: {}
  population: 4
  generations: 3
  step: 1.0
