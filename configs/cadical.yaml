# yaml-language-server: $schema=schema.json
# Make the SAT solver CaDiCaL quicker on random formulas, and prove it on unseen ones.
problem:
  command: >-
    cadical -q -n {instance} --seed={seed} --stabilizeonly={stable} --restart={restart}
    --restartint={interval} --reducetarget={reduce} --reduceint={reduce_every}
    --scorefactor={decay} --inprocessing={simplify} --shrink={shrink}
  weights: {stable: false, restart: true, interval: 2, reduce: 75, reduce_every: 300,
            decay: 950, simplify: true, shrink: 3}   # its defaults
  score: cpu_seconds
  exit_codes: [10, 20]   # satisfiable, and unsatisfiable
  instances: cnf/train/*.cnf.gz
  test_instances: cnf/test/*.cnf.gz
  timeout: 20s
search:
  budget: 2000
  parameters:
    stable: [false, true]
    restart: [true, false]
    interval: {min: 1, max: 1000, type: int, scale: log, when: {restart: true, stable: false}}
    reduce: {min: 10, max: 100, multiple_of: 5}
    reduce_every: {min: 10, max: 10000, type: int, scale: log}
    decay: {min: 500, max: 999, type: int}
    simplify: [true, false]
    shrink: {choices: [0, 1, 2, 3]}
