"""A small bot that drops its current piece flat, and misbehaves as its weights tell it to."""

import json
import sys
import time
from pathlib import Path

weights = json.loads(Path(sys.argv[1]).read_text())
fault, heights, queue = weights["faults"]["kind"], [0] * 10, []
CELLS = {
    "I": [(-1, 0), (0, 0), (1, 0), (2, 0)],
    "O": [(0, 0), (1, 0), (0, 1), (1, 1)],
    "T": [(-1, 0), (0, 0), (1, 0), (0, 1)],
    "L": [(-1, 0), (0, 0), (1, 0), (1, 1)],
    "J": [(-1, 0), (0, 0), (1, 0), (-1, 1)],
    "S": [(-1, 0), (0, 0), (0, 1), (1, 1)],
    "Z": [(-1, 1), (0, 1), (0, 0), (1, 0)],
}


def say(kind, **keys):
    print(json.dumps({"type": kind, **keys}), flush=True)


def drop(x):
    y = max(heights[x + right] - up for right, up in CELLS[queue[0]]) + (fault == 1)
    return {"location": {"type": queue[0], "orientation": "north", "x": x, "y": y}, "spin": "none"}


say("info", name="flat")
for message in map(json.loads, sys.stdin):
    match message["type"]:
        case "rules":
            say("error" if fault == 5 else "ready", reason="unsupported_rules")
        case "start":
            heights, queue = [0] * 10, message["queue"]
        case "new_piece":
            queue.append(message["piece"])
        case "play":
            at = message["move"]["location"]
            for right, up in CELLS[queue.pop(0)]:
                heights[at["x"] + right] = max(heights[at["x"] + right], at["y"] + up + 1)
        case "quit" if "farewell" in weights:
            Path(weights["farewell"]).touch()
        case "suggest":
            time.sleep(60 * (fault == 2))
            if fault == 3:
                sys.exit("out of memory")
            if fault == 4:
                print("thinking...")
            moves = [drop(x) for x in (1, 4, 6)]  # the last column stays empty, so no row clears
            moves.sort(key=lambda move: weights["height"] * move["location"]["y"], reverse=True)
            say("suggestion", moves=moves[:1])
