"""Gives each block its own draws from the random generators that users' code keeps between calls.

A generator that is seeded at import, or that comes in a pickle, starts alike in every worker and
after every restart, so each of its draws would be counted several times.
"""

import gc
import hashlib
import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from tetrisai.usercode.sources import OUR_PACKAGES, is_own_file

_ATOMS = frozenset({int, float, str, bytes, bool, type(None)})

Seeder = Callable[[int], object]

_unseeded = random.getstate()
_seeders: list[Seeder] = []
_block = ""


def find_in(code: object) -> None:
    """Once it is loaded: take charge of the generators that it holds, or has seeded.

    A global one that it has not seeded differs in every process, and is left alone.
    """
    _seeders[:] = [random.seed] if random.getstate() != _unseeded else []
    known: list[object] = [random.seed.__self__]  # type: ignore[attr-defined]
    if "numpy.random" in sys.modules:
        known.append(legacy := np.random.mtrand._rand)
        if legacy._bit_generator.seed_seq is None:  # as `np.random.seed` leaves it
            _seeders.append(partial(_seed_legacy, legacy))
    if torch := sys.modules.get("torch"):
        _seeders.append(torch.manual_seed)
    _seeders.extend(_seeders_within(code, known))
    seed_for(_block)  # code that is edited is loaded again amid a block


def seed_for(block: str) -> None:
    """No stream is that of `random.Random(seed)`, which the code may be drawing from too."""
    global _block
    _block = block
    seeds = hashlib.shake_128(block.encode()).digest(8 * len(_seeders))
    for seeder, seed in zip(_seeders, memoryview(seeds).cast("Q"), strict=True):
        seeder(seed)


def _seeders_within(code: object, known: list[object]) -> Iterator[Seeder]:
    """In an order that is the same in every process. It does not look into installed modules."""
    seen = set(map(id, known))
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        is_own = file and is_own_file(file) and name.partition(".")[0] not in OUR_PACKAGES
        if not is_own and name != "__main__":
            seen |= {id(module), id(getattr(module, "__dict__", None))}
    unread = [code]
    for value in unread:  # which grows
        if seeder := _seeder_of(value):
            yield seeder
            continue
        for inner in gc.get_referents(value):
            if type(inner) not in _ATOMS and id(inner) not in seen:
                seen.add(id(inner))
                unread.append(inner)


def _seeder_of(value: Any) -> Seeder | None:
    kind, torch = type(value), sys.modules.get("torch")
    if issubclass(kind, random.Random):
        return partial(random.Random.seed, value)
    if torch and issubclass(kind, torch.Generator):
        return partial(kind.manual_seed, value)
    if "numpy.random" in sys.modules and issubclass(kind, np.random.RandomState):
        return partial(_seed_legacy, value)
    if "numpy.random" in sys.modules and issubclass(kind, np.random.BitGenerator):
        return lambda seed: setattr(value, "state", kind(seed).state)
    return None


def _seed_legacy(generator: "np.random.RandomState", seed: int) -> None:
    if isinstance(bits := generator._bit_generator, np.random.MT19937):
        generator.seed(divmod(seed, 2**32))  # which also drops a normal draw that it has in hand
    else:
        generator.set_state(dict(type(bits)(seed).state))
