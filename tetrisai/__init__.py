"""A fast Tetris player whose evaluators can be tuned."""
