"""Keeps one window per user and display: later starts hand it their files."""

import ctypes
import json
import os
import stat
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from sidebench.results.identity import short_hash

# The owner may still be starting, on a busy machine.
_PATIENCE_SECONDS = 20
# An owner listens right after it locks, so a lock this long without a listener is a leftover.
_ORPHAN_SECONDS = 2
_TAKEN = b"ok\n"
_ANY_PROCESS = -1


class SingleInstance(QObject):
    files_arrived = Signal(list)  # of Path; empty where the start only wants the window raised

    def __init__(self) -> None:
        super().__init__()
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)
        self._lock: QLockFile | None = None

    def hand_over(self, paths: Sequence[Path]) -> bool:
        """True if another window took the files. Otherwise this process owns the channel, if it can."""
        folder = _private_folder()
        if folder is None:
            return False
        screen = [os.getenv(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")]
        name = f"sidebench-{short_hash(screen, str(folder))}"
        address = name if sys.platform == "win32" else str(folder / name)
        # A second listen would succeed and steal the socket, so the lock elects the owner.
        lock = QLockFile(str(folder / f"{name}.lock"))
        lock.setStaleLockTime(0)
        request = json.dumps([str(path.absolute()) for path in paths]).encode() + b"\n"
        start = time.monotonic()
        while (waited := time.monotonic() - start) < _PATIENCE_SECONDS:
            if lock.tryLock(0):
                QLocalServer.removeServer(address)
                self._lock = lock if self._server.listen(address) else None
                return False
            if lock.error() != QLockFile.LockError.LockFailedError:
                return False
            if _deliver(address, request):
                return True
            if waited > _ORPHAN_SECONDS:
                lock.removeStaleLockFile()  # refuses while a live process holds it
            time.sleep(0.05)
        return False

    def close(self) -> None:
        self._server.close()
        if self._lock:
            self._lock.unlock()

    def _accept(self) -> None:
        while socket := self._server.nextPendingConnection():
            socket.disconnected.connect(socket.deleteLater)
            socket.readyRead.connect(lambda socket=socket: self._receive(socket))
            self._receive(socket)

    def _receive(self, socket: QLocalSocket) -> None:
        if socket.canReadLine():
            paths = json.loads(bytes(socket.readLine().data()))
            socket.write(_TAKEN)
            socket.flush()
            self.files_arrived.emit([Path(path) for path in paths])


def _deliver(address: str, request: bytes) -> bool:
    socket = QLocalSocket()
    socket.connectToServer(address)
    if not socket.waitForConnected(500):
        return False
    if sys.platform == "win32":  # only the program that the user has just started may raise a window
        ctypes.windll.user32.AllowSetForegroundWindow(_ANY_PROCESS)
    socket.write(request)
    return socket.waitForReadyRead(_PATIENCE_SECONDS * 1000)


def _private_folder() -> Path | None:
    """A folder that only this user can enter."""
    if sys.platform == "win32":
        return Path(tempfile.gettempdir())
    for base in filter(None, (os.getenv("XDG_RUNTIME_DIR"), tempfile.gettempdir())):
        folder = Path(base, f"sidebench-{os.getuid()}")
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            found = folder.lstat()
        except OSError:
            continue
        if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077:
            return folder
    return None
