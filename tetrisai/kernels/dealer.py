"""Deals the pieces."""

import numpy as np
from numpy.typing import NDArray

from tetrisai.jit.bits import first_bit, ones
from tetrisai.jit.decorators import step
from tetrisai.jit.structs import Struct, integer
from tetrisai.jit.vectors import bit_count
from tetrisai.kernels.layout import PIECES, QUEUE_BITS, UNKNOWN

UNIFORM, BAG, SZ, LCG, SEQUENCE = range(5)
RANDOM_BITS = 32
_S = 2  # and Z is the next piece


class Dealer(Struct):
    kind = integer()
    known = integer()  # the piece in play, and those in the preview
    state = integer()  # of the random numbers; for a sequence, the position in it


@step
def random_bits(dealer: Dealer) -> int:
    """32 random bits, by SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = np.uint64(dealer.state) + np.uint64(0x9E3779B97F4A7C15)
    dealer.state = np.int64(bits)  # type: ignore[assignment]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(RANDOM_BITS))  # type: ignore[return-value]


@step
def random_share(dealer: Dealer) -> float:
    """A random number from 0 up to 1."""
    return random_bits(dealer) / (1 << RANDOM_BITS)


@step
def open_hand(dealer: Dealer, sequence: NDArray[np.uint8]) -> tuple[int, int]:
    """The preview and the bag at the start of a game."""
    preview, bag = -1, 0  # all unknown, and empty
    for _ in range(dealer.known - 1):
        queue, bag = deal(dealer, sequence, preview, bag)
        preview = queue >> QUEUE_BITS
    return preview, bag


@step
def deal(dealer: Dealer, sequence: NDArray[np.uint8], preview: int, bag: int) -> tuple[int, int]:
    """The queue for the next move, which is the preview and one more piece, and the bag."""
    if dealer.kind == SEQUENCE:
        piece = sequence[dealer.state] if dealer.state < len(sequence) else UNKNOWN
        dealer.state += 1
    elif dealer.kind == LCG:
        dealer.state = (1664525 * dealer.state + 1013904223) & ones(32)
        piece = dealer.state % PIECES
    else:
        return deal_by_bits(dealer, random_bits(dealer), preview, bag)
    return _joined(dealer, preview, piece), bag


@step
def deal_by_bits(dealer: Dealer, bits: int, preview: int, bag: int) -> tuple[int, int]:
    """`deal`, for a random generator whose random bits the caller supplies."""
    if dealer.kind == BAG:
        bag = bag or ones(PIECES)
        later = bag
        for _ in range((bits * bit_count(bag)) >> RANDOM_BITS):
            later &= later - 1
        piece = first_bit(later)
        bag ^= 1 << piece
    elif dealer.kind == SZ:
        piece = _S + ((bits * 2) >> RANDOM_BITS)
    else:
        piece = (bits * PIECES) >> RANDOM_BITS
    return _joined(dealer, preview, piece), bag


@step
def bag_after(dealer: Dealer, bag: int, piece: int) -> int:
    """A bit for each piece that may follow, from a bag or uniformly. A `bag` of 0 starts a game."""
    return (bag & ~(1 << piece) if dealer.kind == BAG else 0) or ones(PIECES)


@step
def _joined(dealer: Dealer, preview: int, piece: int) -> int:
    place = QUEUE_BITS * (dealer.known - 1)
    return (preview & ~(UNKNOWN << place)) | (piece << place)
