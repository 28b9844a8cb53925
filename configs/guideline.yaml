# yaml-language-server: $schema=schema.json
# Make Cold Clear 2's weights send more garbage, in the modern game.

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
  budget: 500_000               # pieces
