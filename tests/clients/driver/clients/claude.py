"""Claude Code, which speaks Anthropic's Messages API."""

import json
import re
from collections.abc import Iterator

from clients.base import FAKE_KEY, LIMIT_MESSAGE, Client, Launch
from messages import Json, compact, texts
from script import input_tokens


class Claude(Client):
    turn_path = "/v1/messages"
    text_keys = ("system", "messages")

    def launch(self, url: str) -> Launch:
        arguments = ["-p", self.options.prompt]
        if self.options.approve:
            arguments += ["--allowedTools", f"Bash,Write,mcp__{self.options.server}"]
        environment = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": FAKE_KEY,
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        return Launch(arguments, environment)

    def skip_first_screens(self, url: str) -> None:
        path = self.options.home / ".claude.json"
        state = json.loads(path.read_text()) if path.exists() else {}
        state["hasCompletedOnboarding"] = True
        state["customApiKeyResponses"] = {"approved": [FAKE_KEY[-20:]], "rejected": []}
        project = state.setdefault("projects", {}).setdefault(str(self.options.cwd), {})
        project["hasTrustDialogAccepted"] = True
        path.write_text(json.dumps(state))

    def tools(self, body: Json) -> dict[str, Json]:
        return {tool["name"]: tool for tool in body.get("tools", [])}

    def results(self, body: Json) -> Iterator[tuple[str, list[str]]]:
        for message in body["messages"]:
            for block in message["content"]:
                if isinstance(block, dict) and block["type"] == "tool_result":
                    yield block["tool_use_id"], list(texts(block.get("content")))

    def reply(self, step: Json, call_id: str) -> list[Json]:
        if "say" in step:
            block: Json = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": step["say"]}
            stop_reason = "end_turn"
        else:
            name, arguments = self.tool_call(step)
            block = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": compact(arguments)}
            stop_reason = "tool_use"
        usage = {"input_tokens": input_tokens(step), "output_tokens": 1}
        message = {
            "id": f"msg_{call_id}",
            "type": "message",
            "role": "assistant",
            "model": "mock",
            "content": [],
            "usage": usage,
        }
        blocks = [(block, delta)]
        if "first" in step:
            words = {"type": "text_delta", "text": step["first"]}
            blocks.insert(0, ({"type": "text", "text": ""}, words))
        events: list[Json] = []
        for index, (block, delta) in enumerate(blocks):
            events += [
                {"type": "content_block_start", "index": index, "content_block": block},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            ]
        return [
            {"type": "message_start", "message": message},
            *events,
            {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
            {"type": "message_stop"},
        ]

    def tool_call(self, step: Json) -> tuple[str, Json]:
        if "mcp" in step:
            return f"mcp__{self.options.server}__{step['mcp']}", step.get("args", {})
        if "tool" in step:
            return step["tool"], step.get("args", {})
        if "lookup" in step:
            return "ToolSearch", {"query": step["lookup"]}
        if "shell" in step:
            return "Bash", {"command": step["shell"]}
        path = self.options.cwd / step["write"]
        return "Write", {"file_path": str(path), "content": step["content"]}

    def error(self, status: int) -> Json:
        kind = "rate_limit_error" if status == 429 else "api_error"
        return {"type": "error", "error": {"type": kind, "message": LIMIT_MESSAGE}}

    def lookup(self, shown: str) -> Json | None:
        names = re.findall(r"^mcp__[\w-]+$", shown, re.MULTILINE)
        return {"lookup": "select:" + ",".join(names)} if names else None
