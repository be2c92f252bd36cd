"""What the driver must know of a client."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from messages import Json
from options import Options

FAKE_KEY = "made-up-key"
LIMIT_MESSAGE = "Usage limit reached."
# It ends the id of the call that loads the MCP tools.
LOOKUP_SUFFIX = "_lookup_"


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    environment: dict[str, str]


class Client(ABC):
    """How to start one client, and how to speak its model's API."""

    # How the path ends when a request asks for the model's next turn.
    turn_path: str
    # The fields of such a request that hold text for the model.
    text_keys: tuple[str, ...]

    def __init__(self, options: Options) -> None:
        self.options = options

    @abstractmethod
    def launch(self, url: str) -> Launch:
        """The arguments and variables that point the client at the model at this URL."""

    @abstractmethod
    def skip_first_screens(self, url: str) -> None:
        """Gives the scratch user the settings of one who has used the client in this folder."""

    @abstractmethod
    def tools(self, body: Json) -> dict[str, Json]:
        """The definitions of the tools in a request, by name."""

    @abstractmethod
    def results(self, body: Json) -> Iterator[tuple[str, list[str]]]:
        """The call id and the text blocks of each tool's result in a request."""

    @abstractmethod
    def reply(self, step: Json, call_id: str) -> list[Json]:
        """The events of a stream in which the model plays one step."""

    @abstractmethod
    def error(self, status: int) -> Json:
        """The API's error body. For 429, it is one that the client does not retry."""

    def lookup(self, shown: str) -> Json | None:
        """A step that loads the MCP tools, if the first request's text shows them held back."""
        return None
