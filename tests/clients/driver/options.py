"""The driver's command line."""

import argparse
import os
import pwd
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    client: str
    home: Path
    cwd: Path
    bin_dir: Path
    script: Path
    server: str
    prompt: str
    timeout: float
    same_netns: bool
    through_continue: bool
    interactive: bool
    trust: bool
    approve: bool
    extra_arguments: list[str]
    dump: Path | None

    @property
    def program(self) -> Path:
        return self.bin_dir / self.client


def resolved(path: str) -> Path:
    return Path(path).resolve()


def parse_options(clients: list[str]) -> Options:
    parser = argparse.ArgumentParser(
        prog="driver", description="Runs a real coding client offline against a scripted model."
    )
    add = parser.add_argument
    add("client", choices=clients)
    add("--home", type=resolved, required=True, help="scratch HOME, created if missing")
    add("--cwd", type=resolved, required=True, help="project folder")
    add("--bin-dir", type=resolved, required=True, help="folder holding the client's executable")
    add("--script", type=Path, required=True, help="JSON list of steps")
    add("--server", default="malote", help="the MCP server's name in the client's settings")
    add("--prompt", default="Continue the work.", help="what the person asks for")
    add("--timeout", type=float, default=120, help="seconds before the client is killed")
    add("--same-netns", action="store_true", help="already in a loopback-only namespace")
    add("--continue", dest="through_continue", action="store_true", help="by `malote continue`")
    add("--interactive", action="store_true", help="in a terminal, until the model's first turn")
    add("--no-trust", dest="trust", action="store_false", help="trust no folder and no hook")
    add("--no-approve", dest="approve", action="store_false", help="approve no tool in advance")
    add(
        "--arg",
        dest="extra_arguments",
        metavar="VALUE",
        action="append",
        default=[],
        help="extra client argument, as --arg=VALUE",
    )
    add("--dump", type=Path, help="write every raw model request to this JSON file")

    options = Options(**vars(parser.parse_args()))
    if options.home == resolved(pwd.getpwuid(os.getuid()).pw_dir):
        parser.error("--home must be a scratch folder, not the real home")
    if options.interactive and not options.through_continue:
        parser.error("--interactive needs --continue, which gives the first prompt")
    if not options.cwd.is_dir():
        parser.error(f"no folder {options.cwd}")
    if not os.access(options.program, os.X_OK):
        parser.error(f"no executable {options.program}")
    return options
