# Fitted by configs/tables-10x10-v2.yaml.
evaluator: tables
rules: drop
board: 10x10
arrays: tables-10x10-v2.npz
