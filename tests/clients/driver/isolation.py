"""Keeps a client from the network, and from the real home folder and its credentials."""

import fcntl
import os
import socket
import struct
import sys
from typing import NoReturn

from options import Options

# From netdevice(7).
SIOCGIFFLAGS = 0x8913
SIOCSIFFLAGS = 0x8914
IFF_UP = 1
IFREQ = struct.Struct("16sH22x")


def restart_without_network() -> NoReturn:
    """Replaces this process with the same command, in a new network namespace."""
    unshare = ["unshare", "--net"]
    if os.geteuid() != 0:
        unshare.append("--map-root-user")
    try:
        os.execvp("unshare", [*unshare, sys.executable, *sys.argv, "--same-netns"])
    except OSError as error:
        sys.exit(f"driver: cannot run unshare, from util-linux: {error}")


def interface_flags(control: socket.socket, name: str) -> int:
    answer = fcntl.ioctl(control, SIOCGIFFLAGS, IFREQ.pack(name.encode(), 0))
    return int(IFREQ.unpack(answer)[1])


def require_loopback_only() -> None:
    """Exits if an interface other than loopback is up. Otherwise it brings loopback up."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:
        flags = {name: interface_flags(control, name) for _, name in socket.if_nameindex()}
        if live := [name for name in flags if name != "lo" and flags[name] & IFF_UP]:
            sys.exit(f"driver: not a loopback-only namespace (up: {', '.join(live)})")
        if not flags["lo"] & IFF_UP:
            fcntl.ioctl(control, SIOCSIFFLAGS, IFREQ.pack(b"lo", flags["lo"] | IFF_UP))


def scratch_environment(options: Options) -> dict[str, str]:
    """Makes the scratch home. Of the caller's variables, only PATH and Malote's own are kept."""
    temporary = options.home / "tmp"
    temporary.mkdir(parents=True, exist_ok=True)
    kept = {name: value for name, value in os.environ.items() if name.startswith("MALOTE_")}
    return kept | {
        "HOME": str(options.home),
        "TMPDIR": str(temporary),
        "LANG": "C.UTF-8",
        "PATH": f"{options.bin_dir}:{os.environ.get('PATH', os.defpath)}",
        "SHELL": "/bin/bash",
    }
