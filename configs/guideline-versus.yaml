# yaml-language-server: $schema=schema.json
# Find the preset guideline-versus: weights that beat Cold Clear 2's in duels at the same beam.

seed: 1

problem:
  game: guideline
  evaluator: cold-clear-2
  opponent: cold-clear-2
  beam: 16

measure:
  metric: wins
  block_pieces: 1000            # of the candidate's: about seven pairs of duels
  pieces: 1000
  confirm_pieces: 60_000

search:
  method: cma_es                # of every weight
  population: 32
  generations: 20
  averaging: 0.3                # the means wander, since so few duels are noisy
