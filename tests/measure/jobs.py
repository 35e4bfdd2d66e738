"""Jobs for the child process's tests."""

import ctypes
import os
import signal
import sys
from pathlib import Path

from sidebench.measure import commands
from sidebench_kernels.errors import BackendError, InputError

ROOT = str(Path(__file__).parents[2])


def echo(request, channel):
    print('["done", ""]')
    os.write(1, b'\x1e["done", ""]\n' + b"chatter\n" * 50_000)
    channel.send({"request": request, "folder": str(Path.cwd())})
    while (command := channel.commands.get()) != "stop":
        channel.send(command)


def fail(request, channel):
    channel.send("before")
    if request == "abort":
        print("last words", file=sys.stderr, flush=True)
        os.kill(os.getpid(), signal.SIGTERM)
    raise {"input": InputError, "backend": BackendError, "bug": KeyError}[request]("why")


def block(request, channel):
    channel.send(os.getpid())
    # It keeps the interpreter's lock, as a kernel may.
    if sys.platform == "win32":
        ctypes.PyDLL("kernel32").Sleep(600_000)
    else:
        ctypes.PyDLL(None).sleep(600)


def commands_without_adoption(request, channel):
    """As on macOS."""
    commands.adopt_descendants = lambda: False
    commands.job(request, channel)
