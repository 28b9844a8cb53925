# Fitted by configs/tables-10x20.yaml.
evaluator: tables
rules: drop
board: 10x20
arrays: tables-10x20.npz
