# yaml-language-server: $schema=schema.json
# Tune the guessed weights of a blog's Connect Four evaluator.
# To play against the result:
#   tetrisai duel connect-four --players human results/connect-four/best.yaml
seed: 1
problem:
  game: connect-four
  evaluator: normal       # alpha-beta at depth 6, with the blog's weights
  # The opponent is the baseline, so its score is 0.5. To change that: opponent: blog
measure:
  games: 640              # the most that one candidate plays
  confirm_games: 1600
search:
  method: cma_es
  population: 12
  generations: 10
  parameters: ["*"]       # one, two, three, centre and parity
