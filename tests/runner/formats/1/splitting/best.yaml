about:
  run: splitting
  game: Tetris on 10×10, analyzer rules
  name: baseline
  is: 'the baseline: nothing beat it'
  verdict: Nothing beat the baseline, which on fresh seeds scores 585 lines per game (95% interval 137 to 2,920). 'altitude=3' cannot be told from the leader; about 780,000 pieces more would settle it.
evaluator: tengstrand
rules: analyzer
sliding: false
turning: anticlockwise
known_pieces: 1
depth: 1
edition: analyzer
weights:
  height_0: 7.0
  height_1: 2.5
  height_decay: 0.81
  hollow_1: 0.46
  hollow_2: 0.51
  hollow_decay: 0.85
  area_width_1: 4.978
  area_width_2: 2.38
  area_width_3: 3.01
  area_width_4: 2.21
  area_width_5: 2.05
  area_width_6: 1.87
  area_width_7: 1.52
  area_width_8: 1.34
  area_width_9: 1.18
  area_height_1: 0.5
  area_height_2: 1.19
  area_height_3: 2.35
  area_height_4: 3.1
  area_height_5: 4.6
  area_height_step: 1.1
  level_height_1: 0.42
  level_height_2: 1.05
  level_height_3: 2.22
  level_height_4: 3.06
  altitude: 1.4
  dead_factor: 1.21
  hollow_3: 0.5
  hollow_4: 0.4
  area_width_corner: 2.8
