"""What `play`, `rank` and `watch` do in the modern game, and `tbp`."""

from tetrisai.cli.guideline.options import add_options, is_meant
from tetrisai.cli.guideline.playing import play
from tetrisai.cli.guideline.ranking import rank
from tetrisai.cli.guideline.watching import Scene, watch

__all__ = ["Scene", "add_options", "is_meant", "play", "rank", "watch"]
