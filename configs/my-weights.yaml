# yaml-language-server: $schema=schema.json
# Try your own weights, in the game of Yiyuan Lee's article.
# It has a 7-bag and a preview. Such a player hardly ever loses, so games have a fixed length and
# are ranked by points. Hold, wall kicks and gravity are not modelled.

seed: 1

problem:
  board: 10x22
  rules: drop
  generator: bag
  known_pieces: 2               # the piece in play and one in the preview
  evaluator: linear
  before_clearing: true         # score a board with its full rows still on it, as Lee does
  weights:                      # put yours here; more features are in docs/presets.md
    aggregate_height: -0.510066
    lines: 0.760666
    holes: -0.35663
    bumpiness: -0.184483

measure:
  metric: points
  max_pieces: 500               # in a game
  line_points: [40, 100, 300, 1200]
  block_pieces: 5_000
  pieces: 320_000

search:
  method: one_at_a_time
  parameters:
    aggregate_height: [-0.8, -0.510066, -0.2]
    lines: [0, 0.760666, 1.5]
    holes: [-1.5, -0.8, -0.35663, -0.2]
    bumpiness: [-0.35, -0.184483, -0.1]
