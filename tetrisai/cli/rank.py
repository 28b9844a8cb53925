"""List the moves of a piece, best first, with the terms of their equity."""

import argparse

from tetrisai.cli.options import add_options, count
from tetrisai.cli.scenes import scene_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pieces = "the piece to place, then any that are known to follow, such as S or SL"
    parser.add_argument("--pieces", required=True, metavar="LETTERS", help=pieces)
    parser.add_argument("--top", type=count, metavar="N", help="list only the best N moves")
    add_options(parser, position=True)


def run(options: argparse.Namespace) -> None:
    scene = scene_of(options.evaluator, options)
    print(scene.heading, scene.ranking(options.pieces, options.top), sep="\n")
