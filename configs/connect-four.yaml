# yaml-language-server: $schema=schema.json
# Tune the guessed weights of a blog's Connect Four evaluator.
# To play against the result:
#   tetrisai duel connect-four --players human results/connect-four/best.yaml
seed: 1
problem:
  game: connect-four
  evaluator: normal       # alpha-beta at depth 6, with the blog's weights
measure:
  confirm_games: 1600
search:
  budget: 6400            # games, which candidates play against each other
  parameters: ["*"]       # one, two, three, centre and parity
