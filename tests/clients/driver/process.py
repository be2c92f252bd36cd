"""The client's process."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import IO, TypedDict

KEPT_CHARACTERS = 4000


class Outcome(TypedDict):
    exit_code: int
    timed_out: bool
    stdout: str
    stderr: str


def end_of(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read().decode(errors="replace")[-KEPT_CHARACTERS:]


def run(command: list[str], environment: dict[str, str], cwd: Path, timeout: float) -> Outcome:
    """Runs the client in a process group of its own, which is killed if time runs out."""
    timed_out = False
    # With pipes, this would also wait for any process that the client leaves running.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        child = subprocess.Popen(
            command,
            env=environment,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        try:
            child.wait(timeout)
        except subprocess.TimeoutExpired:
            timed_out = True
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
        return Outcome(
            exit_code=child.wait(),
            timed_out=timed_out,
            stdout=end_of(stdout),
            stderr=end_of(stderr),
        )
