"""Drives a page in headless Chromium, over the DevTools protocol on a pipe. CHROMIUM names the browser."""

import base64
import json
import os
import select
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
]
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowRight": 39, "ArrowDown": 40, "/": 191}
PATIENCE_SECONDS = 120


class Browser:
    """One tab. `requests` and `problems` gather what its page asked for, and the errors that it met."""

    def __init__(self, width: int = 1440, height: int = 900) -> None:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # Chromium refuses to start its sandbox as root.
        flags = [*FLAGS, f"--user-data-dir={self.profile.name}", *["--no-sandbox"] * (os.geteuid() == 0)]
        # It reads commands from descriptor 3 and answers on 4.
        command = [
            "sh",
            "-c",
            'exec "$@" 3<&0 4>&1 </dev/null >/dev/null',
            "sh",
            os.environ.get("CHROMIUM", "chromium"),
        ]
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*command, *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.log, bufsize=0
        )
        self.unread, self.sent, self.is_loaded = b"", 0, False
        self.session: dict[str, str] = {}
        self.requests: list[str] = []
        self.problems: list[object] = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ["Page", "Runtime", "Network", "Log"]:
            self.call(f"{domain}.enable")
        self.resize(width, height)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.communicate()
        self.log.close()
        self.profile.cleanup()

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout
        while b"\0" not in self.unread:
            is_ready = select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0]
            if not (more := is_ready and self.process.stdout.read(1 << 20)):
                self.log.seek(0)
                raise OSError(f"Chromium does not answer:\n{self.log.read().decode(errors='replace')[-2000:]}")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message: dict[str, Any] = json.loads(text)
        match message.get("method"):
            case "Page.loadEventFired":
                self.is_loaded = True
            case "Network.requestWillBeSent":
                self.requests.append(message["params"]["request"]["url"])
            case "Runtime.exceptionThrown" | "Log.entryAdded" | "Page.javascriptDialogOpening":
                self.problems.append(message["params"])
        return message

    def call(self, method: str, **parameters: object) -> dict[str, Any]:
        assert self.process.stdin
        self.sent += 1
        request = {"id": self.sent, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.sent:
            pass
        if "error" in message or "exceptionDetails" in message["result"]:
            raise OSError(f"{method} {parameters}: {message}")
        return dict(message["result"])

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def open(self, page: Path, fragment: str = "") -> None:
        for url in ["about:blank", page.resolve().as_uri() + fragment]:
            self.is_loaded, self.requests = False, []
            self.call("Page.navigate", url=url)
            while not self.is_loaded:
                self.receive()
        self.settle()

    def value(self, script: str) -> Any:
        return self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)["result"].get(
            "value"
        )

    def settle(self) -> None:
        """Wait until a frame has been drawn in which nothing is busy."""
        frame = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
        self.value(f"(async () => {{ do await {frame}; while (document.querySelector('[aria-busy]')) }})()")

    def texts(self, selector: str) -> list[str]:
        """The text of each matching element that is displayed."""
        matches = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return list(self.value(f"{matches}.filter((each) => each.checkVisibility()).map((each) => each.textContent)"))

    def click(self, selector: str) -> None:
        x, y = self.value(
            f"""{{ const target = document.querySelector({json.dumps(selector)});
            target.scrollIntoView({{ block: "nearest" }});
            const box = target.getBoundingClientRect(); [box.x + box.width / 2, box.y + box.height / 2] }}"""
        )
        for kind in ["mousePressed", "mouseReleased"]:
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        self.settle()

    def press(self, *keys: str) -> None:
        for key in keys:
            text = {"Enter": "\r", "/": "/"}.get(key, "")
            for kind in ["keyDown", "keyUp"]:
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text, windowsVirtualKeyCode=KEY_CODES[key])
        self.settle()

    def fill(self, selector: str, text: str) -> None:
        self.value(f"{{ const field = document.querySelector({json.dumps(selector)}); field.focus(); field.select() }}")
        self.call("Input.insertText", text=text)
        self.settle()

    def choose(self, selector: str, label: str) -> None:
        self.value(
            f"""{{ const menu = document.querySelector({json.dumps(selector)});
            menu.value = [...menu.options].find((option) => option.text === {json.dumps(label)}).value;
            menu.dispatchEvent(new Event("change")) }}"""
        )
        self.settle()

    def screenshot(self, file: Path) -> None:
        file.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
