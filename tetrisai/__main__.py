"""`python -m tetrisai`: play, rank, watch and bench."""

import sys

from tetrisai.cli import main

if __name__ == "__main__":
    sys.exit(main())
