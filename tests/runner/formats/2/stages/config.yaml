name: stages
seed: 1
problem:
  game: tetris
  evaluator: dt10
  weights: {}
  board: 10x8
measure:
  metric: lines_per_game
  estimator: count
  pieces: 4000
  block_pieces: 2000
  racing: true
  max_pieces: 1000
  line_points: [40.0, 100.0, 300.0, 1200.0]
  danger: auto
search:
  method: one_at_a_time
  then:
    method: auto
    parameters:
      holes: {}
      landing_height: {}
    budget: 12000
    confirm_share: 1.0
  parameters:
    holes: [-4.0]
    before_clearing:
    - 'false'
    - 'true'
