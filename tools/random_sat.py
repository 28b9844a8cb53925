"""Writes the instances of configs/cadical.yaml: random 3-SAT, at its hardest density."""

import gzip
import random
from pathlib import Path

CONFIGS = Path(__file__).parents[1] / "configs"
CLAUSES_PER_VARIABLE = 4.26


def formula(seed: str) -> str:
    draw = random.Random(seed)
    variables = draw.randint(160, 200)
    clauses = round(CLAUSES_PER_VARIABLE * variables)
    lines = [f"p cnf {variables} {clauses}"]
    for _ in range(clauses):
        literals = (draw.choice((-v, v)) for v in draw.sample(range(1, variables + 1), 3))
        lines.append(" ".join(map(str, [*literals, 0])))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    for name, count in (("train", 32), ("test", 64)):
        (folder := CONFIGS / "cnf" / name).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            packed = gzip.compress(formula(f"{name} {number}").encode(), mtime=0)
            (folder / f"{number:02}.cnf.gz").write_bytes(packed)
