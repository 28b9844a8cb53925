"""Signs of life, by which the process that watches users' code tells long work from a hang."""

# The watched process puts memory here that it shares with its watcher.
beats: "memoryview[int] | list[int]" = [0]


def beat() -> None:
    """Say that the work in hand is getting on."""
    beats[0] += 1
