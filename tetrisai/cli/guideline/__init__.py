"""What `play`, `rank`, `watch` and `bench` do in the modern game, and `tbp`."""

from tetrisai.cli.guideline.options import add_options, add_player_options, all_are_meant, is_meant
from tetrisai.cli.guideline.playing import play
from tetrisai.cli.guideline.ranking import rank
from tetrisai.cli.guideline.timing import bench
from tetrisai.cli.guideline.watching import Scene, watch

__all__ = [
    "Scene",
    "add_options",
    "add_player_options",
    "all_are_meant",
    "bench",
    "is_meant",
    "play",
    "rank",
    "watch",
]
