"""Just enough of an editor to time the language server."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from .tools import LOOPFACTS


def send(stream: IO[bytes], method: str, params: object, **fields: int) -> None:
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
    stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    stream.flush()


def result(stream: IO[bytes]) -> Any:
    """That of the next response; notifications are passed over."""
    while True:
        length = int(stream.readline().split(b":")[1])
        stream.readline()
        message = json.loads(stream.read(length))
        if "method" not in message:
            return message["result"]


@contextmanager
def editing(path: Path) -> Iterator[Callable[[bytes], float]]:
    """Opens the file. Gives a way to change and save it, which returns the seconds until new hints."""
    with subprocess.Popen([LOOPFACTS, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        requests, replies, document = server.stdin, server.stdout, {"uri": path.as_uri()}

        def hints() -> Any:
            send(requests, "textDocument/inlayHint", {"textDocument": document}, id=2)
            return result(replies)

        shown = None

        def save(content: bytes) -> float:
            nonlocal shown
            send(
                requests,
                "textDocument/didChange",
                {"textDocument": document, "contentChanges": [{"text": content.decode()}]},
            )
            start = time.perf_counter()
            path.write_bytes(content)
            send(requests, "textDocument/didSave", {"textDocument": document})
            earlier, shown = shown, hints()
            seconds = time.perf_counter() - start
            if shown == earlier:
                raise OSError(f"{path}: the hints did not change")
            return seconds

        try:
            send(requests, "initialize", {"capabilities": {}}, id=1)
            result(replies)
            send(requests, "initialized", {})
            send(requests, "textDocument/didOpen", {"textDocument": {**document, "text": path.read_text()}})
            shown = hints()
            yield save
        finally:
            server.terminate()
