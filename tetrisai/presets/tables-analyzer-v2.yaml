# Fitted by configs/tables-analyzer-v2.yaml.
evaluator: tables
rules: analyzer
board: 10x20
arrays: tables-analyzer-v2.npz
