"""Two-player games: Connect Four and YWF. Play them with `python -m experiments.duels`."""
