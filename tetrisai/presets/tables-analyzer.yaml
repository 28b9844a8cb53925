# Fitted by configs/tables-analyzer.yaml.
evaluator: tables
rules: analyzer
board: 10x20
arrays: tables-analyzer.npz
