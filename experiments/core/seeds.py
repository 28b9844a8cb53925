"""Where every seed of a run comes from."""

import hashlib


def draw_seed(run_seed: int, stage: str, number: int) -> int:
    """63 bits that depend on nothing else. A change to this is a change to the stored format."""
    digest = hashlib.blake2b(f"{run_seed} {stage} {number}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1
