# yaml-language-server: $schema=schema.json
# Tune the guessed weights of YWF, a three-colour Othello.
# To play against the result:
#   tetrisai duel ywf --players human results/ywf/best.yaml
seed: 1
problem:
  game: ywf
  evaluator: normal       # alpha-beta at depth 3, with the guessed weights
measure:
  games: 200              # the most that one candidate plays
  confirm_games: 300
search:
  method: cma_es
  population: 12
  generations: 8
  parameters: ["*"]
