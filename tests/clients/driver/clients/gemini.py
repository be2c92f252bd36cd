"""Gemini CLI, which speaks the Gemini API."""

import json
from collections.abc import Iterator

from clients.base import FAKE_KEY, LIMIT_MESSAGE, Client, Launch
from messages import Json
from script import input_tokens


class Gemini(Client):
    turn_path = ":streamGenerateContent"
    text_keys = ("systemInstruction", "contents")

    def launch(self, url: str) -> Launch:
        self.merge_settings()
        environment = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": FAKE_KEY}
        if self.options.trust:
            environment["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        approval = "yolo" if self.options.approve else "default"
        arguments = ["-p", self.options.prompt, "-m", "pro", "--approval-mode", approval]
        return Launch(arguments, environment)

    def skip_first_screens(self, url: str) -> None:
        path = self.options.home / ".gemini" / "settings.json"
        settings = json.loads(path.read_text())
        settings["model"] = {"name": "pro"}
        settings["general"]["enableAutoUpdateNotification"] = False
        path.write_text(json.dumps(settings, indent=2))

    def merge_settings(self) -> None:
        """The way to sign in has no flag, so it goes into the scratch user's settings."""
        path = self.options.home / ".gemini" / "settings.json"
        settings = json.loads(path.read_text()) if path.exists() else {}
        settings.setdefault("security", {})["auth"] = {"selectedType": "gemini-api-key"}
        settings.setdefault("general", {}).setdefault("maxAttempts", 1)
        settings.setdefault("privacy", {})["usageStatisticsEnabled"] = False
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(settings, indent=2))

    def tools(self, body: Json) -> dict[str, Json]:
        return {
            tool["name"]: tool
            for group in body.get("tools", [])
            for tool in group.get("functionDeclarations", [])
        }

    def results(self, body: Json) -> Iterator[tuple[str, list[str]]]:
        for content in body["contents"]:
            for part in content["parts"]:
                if result := part.get("functionResponse"):
                    yield result.get("id", ""), list(map(str, result["response"].values()))

    def reply(self, step: Json, call_id: str) -> list[Json]:
        if "say" in step:
            part: Json = {"text": step["say"]}
        else:
            name, arguments = self.tool_call(step)
            part = {"functionCall": {"id": call_id, "name": name, "args": arguments}}
        parts = [{"text": step["first"]}, part] if "first" in step else [part]
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        usage = {"promptTokenCount": input_tokens(step), "candidatesTokenCount": 1}
        return [{"candidates": [candidate], "usageMetadata": usage}]

    def tool_call(self, step: Json) -> tuple[str, Json]:
        if "mcp" in step:
            return f"mcp_{self.options.server}_{step['mcp']}", step.get("args", {})
        if "shell" in step:
            return "run_shell_command", {"command": step["shell"]}
        return "write_file", {"file_path": step["write"], "content": step["content"]}

    def error(self, status: int) -> Json:
        quota = {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": "RequestsPerDay"}],
        }
        details = [quota] if status == 429 else []
        return {"error": {"code": status, "message": LIMIT_MESSAGE, "details": details}}
