# yaml-language-server: $schema=schema.json
# Tune the guessed weights of YWF, a three-colour Othello.
# Play the result with: python -m experiments.duels ywf --players human results/ywf/best.yaml
seed: 1
problem:
  game: ywf
  evaluator: normal       # alpha-beta with the guessed weights
  depth: 2                # for the opponent too. Each further ply takes about five times as long.
measure:
  games: 40               # the most that one candidate plays
  confirm_games: 600
search:
  method: cma_es
  population: 14
  generations: 10
  parameters: ["*"]
