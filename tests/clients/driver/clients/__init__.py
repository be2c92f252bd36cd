"""The clients that can be driven, each under the name of its executable."""

from clients.base import Client
from clients.claude import Claude
from clients.codex import Codex
from clients.gemini import Gemini

CLIENTS: dict[str, type[Client]] = {"claude": Claude, "codex": Codex, "gemini": Gemini}
