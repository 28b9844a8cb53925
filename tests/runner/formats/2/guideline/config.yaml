name: guideline
seed: 1
problem:
  game: guideline
  evaluator: cold-clear-2
  weights: {}
  beam: 2
  garbage_rate: 0.0
measure:
  metric: attack_per_piece
  estimator: auto
  pieces: 200
  block_pieces: 100
  racing: true
  max_pieces: 100
search:
  method: one_at_a_time
  parameters:
    holes: [-3.0]
