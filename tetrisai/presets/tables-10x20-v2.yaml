# Fitted by configs/tables-10x20-v2.yaml.
evaluator: tables
rules: drop
board: 10x20
arrays: tables-10x20-v2.npz
