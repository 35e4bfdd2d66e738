"""Sets up .venv on first use, then starts sidebench with the given arguments.

python3 packaging/launch.py [ARGUMENTS]          runs the app
python3 packaging/launch.py --test [ARGUMENTS]   runs the tests
"""

import hashlib
import importlib.util
import os
import runpy
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
OLDEST_PYTHON = (3, 11)
WITHOUT_QT = (
    "compare",
    "convert",
    "history",
    "race",
    "time",
    "train",
    "desktop",
    "--help",
    "-h",
    "--version",
)


class SetUpError(Exception):
    pass


def say(message: str) -> None:
    print(f"sidebench: {message}", file=sys.stderr, flush=True)


def succeeds(*command: object) -> bool:
    """Its output goes to standard error: standard output belongs to the app."""
    return subprocess.call(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=sys.stderr) == 0


def install_packages(for_tests: bool) -> None:
    """Again only when the dependencies change or the checkout moves."""
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / "installed-from"
    wanted = f"{state} dev" if for_tests else state
    if PYTHON.exists() and stamp.exists() and stamp.read_text().startswith(wanted):
        return
    say(f"installing into {ENVIRONMENT}; this happens once, and takes a minute or two")
    pip = [PYTHON, "-m", "pip"]
    if not any(ENVIRONMENT.glob("**/site-packages/pip")) or not PYTHON.exists():
        bundled = importlib.util.find_spec("ensurepip") is not None
        if not bundled and importlib.util.find_spec("pip") is None:
            raise SetUpError("this Python has no pip. On Debian or Ubuntu: sudo apt install python3-venv")
        venv.create(ENVIRONMENT, with_pip=bundled, symlinks=sys.platform != "win32")
        pip = pip if bundled else [Path(sys.executable), "-m", "pip", "--python", PYTHON]
    target = f"{ROOT}[dev]" if for_tests else ROOT
    if not succeeds(*pip, "install", "--quiet", "--disable-pip-version-check", "--editable", target):
        raise SetUpError("the installation failed; pip's message is above")
    # pip compiles no editable package, and Python may be set never to cache bytecode itself.
    succeeds(PYTHON, "-m", "compileall", "-q", ROOT / "workbench", ROOT / "kernels")
    stamp.write_text(wanted)


def install_libraries(for_tests: bool) -> None:
    """Only root can add them, as in a container; anyone else is told the command."""
    libraries = runpy.run_path(str(ROOT / "workbench/sidebench/desktop/libraries.py"))
    missing = libraries["missing_libraries"](x11=for_tests or "DISPLAY" in os.environ)
    if missing and os.geteuid() == 0 and shutil.which("apt-get"):
        say(f"installing the system libraries that Qt needs: {' '.join(missing.values())}")
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        if succeeds(*apt, "update") and succeeds(
            *apt, "install", "--no-install-recommends", *missing.values()
        ):
            return
    if for_tests and (essential := libraries["missing_libraries"](x11=False)):
        raise SetUpError(libraries["cure"](essential))


def main(arguments: list[str]) -> int:
    testing = arguments[:1] == ["--test"]
    try:
        if sys.version_info < OLDEST_PYTHON:
            raise SetUpError(f"Python 3.11 or newer is needed; this is {sys.version.split()[0]}")
        if not (arguments and arguments[0] in WITHOUT_QT):
            install_libraries(testing)
        install_packages(testing)
    except (SetUpError, OSError, subprocess.CalledProcessError) as error:
        say(str(error))
        return 2
    if testing:
        os.chdir(ROOT)
        os.environ["PYTHONUTF8"] = "1"  # the tests' own files are UTF-8 on Windows too
        command = [str(PYTHON), "-m", "pytest", "-n", "auto", "--maxprocesses", "4", *arguments[1:]]
    else:
        command = [str(PYTHON), "-P", "-m", "sidebench", *arguments]
    if sys.platform == "win32":  # there exec would return to the shell at once
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C reaches the app too, which has results to keep
        return subprocess.call(command)
    return os.execv(PYTHON, command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
