# yaml-language-server: $schema=schema.json
# Find the preset guideline-attack.

seed: 1

problem:
  game: guideline
  evaluator: cold-clear-2
  beam: 16

measure:
  metric: attack_per_piece
  block_pieces: 1000            # one game
  pieces: 1000
  confirm_pieces: 30_000

search:
  method: cma_es                # of every weight
  population: 20
  generations: 45
