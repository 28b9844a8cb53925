name: simulate
seed: 1
problem:
  game: own
  weights:
    x: 2.5
    depth: 3
    style: flat
    width: 4
  function: simulate
  better: lower
  files: []
  timeout: 3600.0
  folder: .
measure:
  metric: score
  estimator: auto
  games: 100
  racing: true
search:
  method: auto
  parameters:
    x:
      min: 0.0
      max: 5.0
      type: float
    depth:
      min: 1.0
      max: 6.0
      type: int
    style:
      choices:
      - flat
      - tall
    width:
      choices: [4.0, 2.0, 1.0]
  budget: 80
  confirm_share: 1.0
