"""The relay's process, which `remote.py` starts."""

from experiments.backends.relay import main

main()
