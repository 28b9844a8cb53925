name: duel
seed: 1
problem:
  game: connect-four
  depth: 2
  weights: {}
  opening_plies: 10
measure:
  metric: points
  estimator: auto
  games: 40
  block_games: 10
  confirm_games: 40
  racing: true
search:
  method: one_at_a_time
  parameters:
    centre: [0.0, 8.0]
