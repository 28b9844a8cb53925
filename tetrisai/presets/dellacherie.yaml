# Pierre Dellacherie's player of 2003, with the weights that mdptetris gives it.
evaluator: linear
rules: drop
weights:
  landing_height: -1
  eroded_cells: 1
  row_transitions: -1
  column_transitions: -1
  holes: -4
  cumulative_wells: -1
