# yaml-language-server: $schema=schema.json
# Tune the guessed weights of YWF, a three-colour Othello.
# To play against the result:
#   tetrisai duel ywf --players human results/ywf/best.yaml
seed: 1
problem:
  game: ywf
  evaluator: normal       # alpha-beta at depth 3, with the guessed weights
measure:
  confirm_games: 300
search:
  budget: 1400            # games, which candidates play against each other
  parameters: ["*"]
