about:
  run: guideline
  game: Guideline Tetris
game: guideline
weights:
  normal_clears_0: 0.0
  normal_clears_1: -2.0
  normal_clears_2: -1.5
  normal_clears_3: -1.0
  normal_clears_4: 3.5
  mini_spin_clears_0: 0.0
  mini_spin_clears_1: -1.5
  mini_spin_clears_2: -1.0
  spin_clears_0: 0.0
  spin_clears_1: 1.0
  spin_clears_2: 4.0
  spin_clears_3: 6.0
  back_to_back_clear: 1.0
  combo_attack: 1.5
  perfect_clear: 15.0
  wasted_t: -1.5
  tslot_0: 0.1
  tslot_1: 1.5
  tslot_2: 2.0
  tslot_3: 4.0
  has_back_to_back: 0.5
  holes: -1.5
  cell_coveredness: -0.2
  tetris_well_depth: 0.3
  height: -0.4
  height_upper_half: -1.5
  height_upper_quarter: -5.0
  row_transitions: -0.2
beam: 2
previews: 5
hold: true
