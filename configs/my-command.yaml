# yaml-language-server: $schema=schema.json
# Tune a program in any language, by the last number that it prints.
problem:
  # No shell runs this. {weights_file} would name a JSON file of all the weights.
  # On Windows, write python for python3.
  command: python3 my_simulation.py --seed {seed} --reorder-at {reorder_at} --delivery {delivery}
  weights: {reorder_at: 10, delivery: post}   # the baseline
  better: lower
  files: [my_simulation.py]   # what it needs: these travel to the workers
  timeout: 60s                # for one call
measure:
  games: 32                   # the most calls for one candidate
search:
  method: grid
  parameters:
    reorder_at: [10, 20, 30]
    delivery: [post, courier]
