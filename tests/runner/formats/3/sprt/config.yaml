name: sprt
seed: 1
problem:
  game: connect-four
  depth: 2
  weights: {}
  opening_plies: 10
measure:
  metric: points
  estimator: auto
  games: 1000
  confirm_games: 100000
  racing: true
  sprt:
    bounds: [0.0, 30.0]
    model: normalized
    alpha: 0.05
    beta: 0.05
search:
  method: auto
  parameters:
    '*': {}
  budget: 400
  population: 8
  confirm_share: 1.0
