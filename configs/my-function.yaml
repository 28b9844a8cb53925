# yaml-language-server: $schema=schema.json
# Tune a Python function of your own: here, when a shop should reorder, and how much.
problem:
  function: my_simulation.py:simulate   # simulate(weights, seed) returns a number
  weights: {reorder_at: 10, order_up_to: 40, caution: 1.0, delivery: post}   # the baseline
  better: lower
  timeout: 60s                          # for one call
search:
  method: auto
  budget: 3000                          # calls; the confirmation comes on top
  parameters:
    reorder_at: {min: 0, max: 60, type: int}
    order_up_to: {min: 20, max: 150, type: int}
    caution: {min: 0, max: 3}
    delivery: [post, courier]
