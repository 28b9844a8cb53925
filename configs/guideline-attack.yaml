# yaml-language-server: $schema=schema.json
# Find the preset guideline-attack. It is guideline.yaml, with a larger budget.

seed: 1

problem:
  game: guideline
  evaluator: cold-clear-2
  beam: 16

measure:
  metric: attack_per_piece
  confirm_pieces: 30_000

search:
  method: auto                  # of every weight
  budget: 1_200_000             # pieces
