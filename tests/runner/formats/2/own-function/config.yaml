name: own-function
seed: 1
problem:
  game: own
  weights:
    x: 1.0
    style: flat
  function: mine.py:simulate
  better: higher
  files: []
  timeout: 3600.0
  folder: .
measure:
  metric: score
  estimator: auto
  games: 8
  racing: true
search:
  method: one_at_a_time
  parameters:
    x: [-1.0, 2.0]
    style:
    - flat
    - tall
