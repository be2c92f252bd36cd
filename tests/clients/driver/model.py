"""The scripted model: it plays one step for each request, and notes what it was shown."""

import os
from collections import Counter, deque
from dataclasses import asdict, dataclass, field

from clients.base import LOOKUP_SUFFIX, Client
from messages import Json, compact, texts

# A status, with a JSON body or the events of a stream.
Answer = tuple[int, Json | list[Json]]


@dataclass
class Tool:
    name: str
    schema_bytes: int
    # Whether the first request lacked it.
    deferred: bool


@dataclass
class StepReport:
    step: Json
    played: bool = False
    result: str | None = None
    blocks: int = 0
    # Other text that was new in the next request, such as a hook's output.
    context: list[str] = field(default_factory=list)


class Model:
    def __init__(self, client: Client, steps: list[Json]) -> None:
        self.client = client
        self.requests: list[Json] = []
        self.steps = [StepReport(step) for step in steps]
        self.unplayed = deque(enumerate(self.steps))
        # The call id and the step whose result the next request should bring.
        self.awaited: tuple[str, StepReport] | None = None
        self.tools: dict[str, Tool] = {}
        self.first_texts: list[str] = []
        self.last_texts: Counter[str] = Counter()
        # The status of every answer after a `fail` step.
        self.failure: int | None = None
        # It is random so that a resumed session has no call id twice.
        self.call_prefix = f"call_{os.urandom(4).hex()}"

    def answer(self, path: str, body: Json) -> Answer:
        self.requests.append({"path": path, "body": body})
        if self.failure:
            return self.failure, self.client.error(self.failure)
        if not path.partition("?")[0].endswith(self.client.turn_path):
            # This is no turn, but a count of tokens or the like.
            return 200, {}

        is_first = not self.tools
        self.observe(body, is_first)
        # A request that offers no tools asks for the session's title.
        if not self.tools or not self.unplayed:
            return 200, self.client.reply({"say": "Done."}, self.call_prefix)
        if is_first and "fail" not in self.steps[0].step:
            lookup = self.client.lookup("\n".join(self.first_texts))
            if lookup:
                return 200, self.client.reply(lookup, self.call_prefix + LOOKUP_SUFFIX)
        return self.play_next()

    def play_next(self) -> Answer:
        index, report = self.unplayed.popleft()
        call_id = f"{self.call_prefix}_{index}_"
        report.played = True
        self.awaited = (call_id, report)
        if "fail" in report.step:
            status: int = report.step["fail"]
            self.failure = status
            return status, self.client.error(status)
        return 200, self.client.reply(report.step, call_id)

    def observe(self, body: Json, is_first: bool) -> None:
        shown = list(texts([body.get(key) for key in self.client.text_keys]))
        for name, definition in self.client.tools(body).items():
            size = len(compact(definition).encode())
            self.tools.setdefault(name, Tool(name, size, deferred=not is_first))
        if is_first:
            self.first_texts = shown
        if self.awaited:
            awaited_id, report = self.awaited
            self.awaited = None
            report.context = list((Counter(shown) - self.last_texts).elements())
            for call_id, blocks in self.client.results(body):
                if awaited_id in call_id:
                    report.result = "\n".join(blocks)
                    report.blocks = len(blocks)
        self.last_texts = Counter(shown)

    def report(self) -> Json:
        return {
            "tools": [asdict(tool) for tool in self.tools.values()],
            "first_request_text": self.first_texts,
            "steps": [asdict(step) for step in self.steps],
            "requests": len(self.requests),
        }
