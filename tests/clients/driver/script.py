"""The steps that the model plays, one for each request."""

import json
import sys
from pathlib import Path

from messages import Json, compact

STEP_KINDS = ("mcp", "shell", "write", "tool", "say", "fail")


def is_step(step: object) -> bool:
    if not isinstance(step, dict):
        return False
    kinds = [kind for kind in STEP_KINDS if kind in step]
    return len(kinds) == 1 and ("write" not in step or "content" in step)


def input_tokens(step: Json) -> int:
    """How long the model says that the request was. A client compacts when that is very long."""
    tokens: int = step.get("tokens", 10)
    return tokens


def load_steps(path: Path) -> list[Json]:
    try:
        steps = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        sys.exit(f"driver: cannot read {path}: {error}")
    if not isinstance(steps, list):
        sys.exit("driver: the script must be a JSON list")
    for step in steps:
        if not is_step(step):
            sys.exit(f"driver: bad step {compact(step)}")
    return steps
