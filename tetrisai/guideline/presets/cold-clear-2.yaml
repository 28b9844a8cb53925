# The weights of Cold Clear 2, by Mark Carlson (MinusKelvin), MIT or Apache 2.0: its default.json
# at commit ed8b193, less `softdrop`, since this game has no clock.
game: guideline
weights:
  normal_clears_0: 0
  normal_clears_1: -2
  normal_clears_2: -1.5
  normal_clears_3: -1
  normal_clears_4: 3.5
  mini_spin_clears_0: 0
  mini_spin_clears_1: -1.5
  mini_spin_clears_2: -1
  spin_clears_0: 0
  spin_clears_1: 1
  spin_clears_2: 4
  spin_clears_3: 6
  back_to_back_clear: 1
  combo_attack: 1.5
  perfect_clear: 15
  wasted_t: -1.5
  tslot_0: 0.1
  tslot_1: 1.5
  tslot_2: 2
  tslot_3: 4
  has_back_to_back: 0.5
  holes: -1.5
  cell_coveredness: -0.2
  tetris_well_depth: 0.3
  height: -0.4
  height_upper_half: -1.5
  height_upper_quarter: -5
  row_transitions: -0.2
