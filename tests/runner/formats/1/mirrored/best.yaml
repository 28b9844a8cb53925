about:
  run: mirrored
  game: Tetris on 10×8, analyzer rules
  name: baseline
  is: 'the baseline: nothing beat it'
  verdict: 'Nothing beat the baseline: the leader, ''tuned'', scores 87.8 against 99.9 lines per game on fresh seeds, a gain of -12.1 (95% interval -∞ to +125). The baseline cannot be told from the leader.'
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
  altitude: 1.0
  dead_factor: 1.21
  hollow_3: 0.5
  hollow_4: 0.4
