"""Codex, which speaks OpenAI's Responses API."""

import contextlib
import json
from collections.abc import Iterator

from clients.base import FAKE_KEY, LIMIT_MESSAGE, LOOKUP_SUFFIX, Client, Launch
from messages import Json, compact, texts
from script import input_tokens


class Codex(Client):
    turn_path = "/responses"
    text_keys = ("instructions", "input")

    def settings(self, url: str) -> list[str]:
        provider = (
            f'{{name="mock",base_url="{url}/v1",env_key="MOCK_API_KEY",'
            'wire_api="responses",request_max_retries=0,stream_max_retries=0}'
        )
        return [
            'model_provider="mock"',
            f"model_providers.mock={provider}",
            "analytics.enabled=false",
            # Scratch folders under /tmp must be as closed as a real home folder.
            "sandbox_workspace_write.exclude_slash_tmp=true",
        ]

    def launch(self, url: str) -> Launch:
        arguments = ["exec", "--skip-git-repo-check", "--sandbox", "workspace-write"]
        for setting in self.settings(url):
            arguments += ["-c", setting]
        if self.options.trust:
            arguments += ["--trust", "--dangerously-bypass-hook-trust"]
        return Launch([*arguments, self.options.prompt], {"MOCK_API_KEY": FAKE_KEY})

    def skip_first_screens(self, url: str) -> None:
        path = self.options.home / ".codex" / "config.toml"
        path.parent.mkdir(exist_ok=True)
        before = path.read_text() if path.exists() else ""
        trusted = f'projects.{compact(str(self.options.cwd))}.trust_level="trusted"'
        lines = [*self.settings(url), "check_for_update_on_startup=false", trusted, before]
        path.write_text("\n".join(lines))

    def tools(self, body: Json) -> dict[str, Json]:
        listed = list(body.get("tools") or [])
        for item in body.get("input", []):
            listed += item.get("tools", [])
        for call_id, blocks in self.results(body):
            if call_id.endswith(LOOKUP_SUFFIX):
                with contextlib.suppress(ValueError):
                    listed += json.loads(blocks[-1])
        members = [member for tool in listed for member in tool.get("tools", [tool])]
        return {member.get("name") or member["type"]: member for member in members}

    def results(self, body: Json) -> Iterator[tuple[str, list[str]]]:
        for item in body["input"]:
            if item.get("type", "").endswith("call_output"):
                yield item.get("call_id", ""), list(texts(item["output"]))

    def reply(self, step: Json, call_id: str) -> list[Json]:
        if "say" in step:
            content = [{"type": "output_text", "text": step["say"]}]
            item: Json = {"type": "message", "role": "assistant", "content": content}
        else:
            program = self.program(step)
            item = {
                "type": "custom_tool_call",
                "call_id": call_id,
                "name": "exec",
                "input": program,
            }
        items = [item]
        if "first" in step:
            words = [{"type": "output_text", "text": step["first"]}]
            remark = {"type": "message", "role": "assistant", "phase": "commentary"}
            items.insert(0, {**remark, "content": words})
        tokens = input_tokens(step)
        usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
        return [
            {"type": "response.created", "response": {"id": f"resp_{call_id}"}},
            *({"type": "response.output_item.done", "item": item} for item in items),
            {"type": "response.completed", "response": {"id": f"resp_{call_id}", "usage": usage}},
        ]

    def program(self, step: Json) -> str:
        """Codex's models reach every tool through JavaScript that they give to `exec`."""
        if "lookup" in step:
            return (
                '// @exec: {"max_output_tokens": 100000}\n'
                'text(ALL_TOOLS.filter(tool => tool.name.startsWith("mcp__")));'
            )
        if "shell" in step:
            # A login shell would replace PATH. The program polls until the command has exited.
            arguments = compact({"cmd": step["shell"], "login": False})
            return (
                '// @exec: {"yield_time_ms": 600000}\n'
                f"let r = await tools.exec_command({arguments}), output = r.output;"
                "while (r.session_id) { r = await tools.write_stdin("
                "{session_id: r.session_id}); output += r.output; }"
                "text({exit_code: r.exit_code, output});"
            )
        if "mcp" in step:
            name = f"mcp__{self.options.server}__{step['mcp']}".replace("-", "_")
            return f"text(await tools.{name}({compact(step.get('args', {}))}));"
        lines = "".join(f"+{line}\n" for line in step["content"].splitlines())
        patch = f"*** Begin Patch\n*** Add File: {step['write']}\n{lines}*** End Patch\n"
        return f"text(await tools.apply_patch({compact(patch)}));"

    def error(self, status: int) -> Json:
        kind = "usage_limit_reached" if status == 429 else "server_error"
        return {"error": {"type": kind, "message": LIMIT_MESSAGE}}

    def lookup(self, shown: str) -> Json | None:
        return {"lookup": True} if "- mcp__" in shown else None
