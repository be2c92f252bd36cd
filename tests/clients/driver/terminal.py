"""A command in a terminal, before a person who says no to what Malote offers."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time
from collections.abc import Callable
from pathlib import Path

from process import KEPT_CHARACTERS, Outcome

# What is typed when the screen shows something: a terminal's own answers, and the person's.
ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c", b"[Y/n]": b"n"}
CONTROL_CODES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|.)")
ROWS_AND_COLUMNS = struct.pack("HHHH", 50, 120, 0, 0)


def run(
    command: list[str],
    environment: dict[str, str],
    cwd: Path,
    timeout: float,
    is_done: Callable[[], bool],
) -> Outcome:
    """Runs the command until `is_done`, and then kills its process group."""
    child, screen = pty.fork()
    if child == 0:
        os.chdir(cwd)
        fcntl.ioctl(0, termios.TIOCSWINSZ, ROWS_AND_COLUMNS)
        os.execvpe(command[0], command, environment | {"TERM": "xterm-256color"})
    shown = b""
    deadline = time.monotonic() + timeout
    while not is_done() and time.monotonic() < deadline:
        if not select.select([screen], [], [], 0.1)[0]:
            continue
        try:
            new = os.read(screen, 65536)
        except OSError:
            # The command has ended.
            break
        shown += new
        for question, answer in ANSWERS.items():
            os.write(screen, answer * new.count(question))
    os.killpg(child, signal.SIGKILL)
    _, status = os.waitpid(child, 0)
    os.close(screen)
    return Outcome(
        exit_code=os.waitstatus_to_exitcode(status),
        timed_out=time.monotonic() >= deadline,
        stdout=CONTROL_CODES.sub(" ", shown.decode(errors="replace"))[-KEPT_CHARACTERS:],
        stderr="",
    )
