"""The JSON that passes between a client and its model."""

import json
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def texts(node: object) -> Iterator[str]:
    """The texts in a tree of messages of any client's API, without the results of tools."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for child in node:
            yield from texts(child)
    elif isinstance(node, dict) and node.get("type") != "tool_result":
        for key in ("text", "content", "parts"):
            yield from texts(node.get(key))
