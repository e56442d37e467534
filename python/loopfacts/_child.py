"""The `loopfacts serve` process that holds the facts."""

import contextlib
import json
import os
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Sequence
from importlib import metadata
from typing import IO, Any, Self


class Error(Exception):
    """An input, a query or an option was refused. The text is that of the command line."""


def program() -> str:
    """The binary that LOOPFACTS names, or the one that came with this package, or the one on the PATH."""
    if named := os.environ.get("LOOPFACTS"):
        return named
    with contextlib.suppress(metadata.PackageNotFoundError):
        for file in metadata.files("loopfacts") or []:
            if file.name == "loopfacts":
                return str(file.locate())
    return "loopfacts"


def _stop(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    process.kill()
    with contextlib.suppress(BrokenPipeError):
        process.__exit__(None, None, None)
    process.wait()
    log.close()


class Child:
    def __init__(self, arguments: Sequence[str]) -> None:
        # A file, since a pipe that nobody reads would fill up.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        command = [program(), "serve", *arguments]
        try:
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log)
        except OSError as error:
            self._log.close()
            raise Error(f"cannot run {command[0]}: {error.strerror}") from error
        self._lock = threading.Lock()
        self.close = weakref.finalize(self, _stop, self._process, self._log)
        self.greeting = self._exchange(b"")

    def ask(self, request: str, argument: object) -> Any:
        return self._exchange(json.dumps({request: argument}, allow_nan=False, default=_plain).encode() + b"\n")

    def _exchange(self, line: bytes) -> Any:
        with self._lock:
            if not self.close.alive:
                raise Error("these facts are closed")
            try:
                reply = self._reply_to(line)
            except BaseException:
                # After an interrupt, the next reply would answer the wrong request.
                self.close()
                raise
        if "Err" in reply:
            raise Error(reply["Err"].removeprefix("error: "))
        return reply["Ok"]

    def _reply_to(self, line: bytes) -> Any:
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(line)
            self._process.stdin.flush()
        reply = self._process.stdout.readline()
        if reply.endswith(b"\n"):
            return json.loads(reply)
        status = self._process.wait()
        self._log.seek(0)
        message = self._log.read().decode(errors="replace").strip().removeprefix("error: ")
        raise Error(message or f"loopfacts ended with status {status}")


def _plain(value: Any) -> object:
    """Paths, and the numbers of NumPy and pandas."""
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)
    if hasattr(value, "item"):
        return value.item()
    raise TypeError(f"{value!r} is neither a number nor a string")


class ChildOwner:
    """Ends its process when it is closed, or at the end of a `with` block."""

    _child: Child

    def close(self) -> None:
        self._child.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
