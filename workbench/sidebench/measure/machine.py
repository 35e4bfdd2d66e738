"""Describes this machine and how busy it is, without naming its host or its user."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

import psutil
from msgspec import Struct

from sidebench import __version__

# Linux counts guests' time in "user" and "nice" as well, and Windows its interrupts in "system".
# What a hypervisor steals counts as work.
_NOT_WORK = {"idle", "iowait", "guest", "guest_nice", "interrupt", "dpc"}
BUSY = "The machine was busy"  # saved runs are known by these words
_BUSY_CORES = 0.4
_BUSY_SHARE = 0.1
_SHORTEST_WATCH = 0.25  # seconds; the system counts processor time in ticks of 10 ms


def timestamp() -> str:
    """Now, as a run's date."""
    return datetime.now().astimezone().isoformat(timespec="seconds")


def describe_machine(fields: dict[str, str]) -> dict[str, str]:
    """A run's system fields, around the caller's own `fields`."""
    hardware = {
        "Processor": f"{processor_name()} ({_core_count()})",
        "Memory": f"{psutil.virtual_memory().total / 2**30:.0f} GB",
        "OS": _operating_system(),
    }
    return hardware | fields | hardware | {"Python": platform.python_version(), "sidebench": __version__}


def usable_processors() -> list[int]:
    """The logical processors that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


@cache
def processor_name() -> str:
    name = ""
    with suppress(OSError, subprocess.SubprocessError):
        name = _processor_brand()
    name = name.replace("(R)", "").replace("(TM)", "")
    return " ".join(name.split()) or platform.processor() or platform.machine()


def _processor_brand() -> str:
    if sys.platform == "win32":
        import winreg

        place = r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
            return str(winreg.QueryValueEx(key, "ProcessorNameString")[0])
    if sys.platform == "darwin":
        return subprocess.check_output(["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"], text=True)
    lines = Path("/proc/cpuinfo").read_text(errors="replace").splitlines()
    return next((line.partition(":")[2] for line in lines if line.startswith("model name")), "")


def _core_count() -> str:
    threads = psutil.cpu_count() or 1
    cores = psutil.cpu_count(logical=False) or threads
    text = f"{cores} Core{'s' * (cores > 1)}"
    return text if cores == threads else f"{text} / {threads} Threads"


def _operating_system() -> str:
    if sys.platform == "darwin":
        return f"macOS {platform.mac_ver()[0]}"
    with suppress(OSError):
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{platform.system()} {platform.release()}"


class Load(Struct, frozen=True):
    seconds: float = 0.0
    foreign_seconds: float = 0.0  # the processor time that other programs used meanwhile

    def __add__(self, other: "Load") -> "Load":
        return Load(self.seconds + other.seconds, self.foreign_seconds + other.foreign_seconds)

    @property
    def cores(self) -> float | None:
        return max(self.foreign_seconds / self.seconds, 0.0) if self.seconds >= _SHORTEST_WATCH else None

    def warnings(self) -> list[str]:
        cores, processors = self.cores or 0.0, len(usable_processors())
        if cores <= max(_BUSY_CORES, _BUSY_SHARE * processors):
            return []
        return [f"{BUSY}: other programs used {cores:.1f} of {processors} cores"]


def watch_load() -> Callable[[], Load]:
    """Returns a function that gives the load since now."""
    start, foreign = time.perf_counter(), _foreign_clock()
    return lambda: Load(time.perf_counter() - start, _foreign_clock() - foreign)


def _foreign_clock() -> float:
    """Processor seconds that this process could have had and others got, from an arbitrary start."""
    usable = set(usable_processors())
    work = sum(
        seconds
        for index, times in enumerate(psutil.cpu_times(percpu=True))
        if index in usable
        for kind, seconds in times._asdict().items()
        if kind not in _NOT_WORK
    )
    return float(work - time.process_time())
