# Islam El-Ashi's El-Tetris.
evaluator: linear
rules: drop
weights:
  landing_height: -4.500158825082766
  lines: 3.4181268101392694
  row_transitions: -3.2178882868487753
  column_transitions_below_top: -9.348695305445199
  holes: -7.899265427351652
  cumulative_wells: -3.3855972247263626
