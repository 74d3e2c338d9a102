"""Windows of Chromium and of Firefox, with one set of gestures. Every gesture is real input.

Playwright drives Chromium. It needs its own build of Firefox, so the system's is driven over Marionette.
"""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

PATIENCE = 90  # seconds, after which a state that has not come is a failure
DESK, PHONE = (1000, 900), (390, 640)


def eventually(look, what="", patience=PATIENCE):
    """What `look` gives, once that is true."""
    deadline = time.monotonic() + patience
    while not (found := look()):
        assert time.monotonic() < deadline, what() if callable(what) else what
        time.sleep(0.03)
    return found


class Window:
    """A subclass has `load`, `run`, `press`, `stroke`, `resize` and `close`."""

    def open(self, url):
        self.load("about:blank")
        self.load(url)
        self.run("""
            document.faults = [];
            for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"])
                addEventListener(kind, (e) => document.faults.push(`${kind} ${e.message ?? e.reason}`));
        """)

    def texts(self, selector):
        """The text of each match that is on show."""
        found = "[...document.querySelectorAll(args[0])].filter((node) => node.checkVisibility())"
        return self.run(f"return {found}.map((node) => node.textContent)", selector)

    def see(self, selector, wanted=""):
        """Wait until something on show holds the wanted text, and give all of its text."""
        return eventually(
            lambda: [text for text in self.texts(selector) if wanted in text],
            lambda: f"{selector} shows {self.texts(selector)}, without {wanted!r}",
        )[0]

    def box(self, selector, text=None):
        """Left, top, right and bottom of the first match, or of the first that has the text."""
        self.see(selector, text or "")
        return self.run(
            """const node = [...document.querySelectorAll(args[0])]
                   .find((node) => node.checkVisibility() && [null, node.textContent].includes(args[1]));
               node.scrollIntoView({block: "nearest"});
               const {left, top, right, bottom} = node.getBoundingClientRect();
               return [left, top, right, bottom];""",
            selector,
            text,
        )

    def middle(self, selector, text=None):
        left, top, right, bottom = self.box(selector, text)
        return (left + right) / 2, (top + bottom) / 2

    def ready(self):
        eventually(lambda: self.run("return document.body.dataset.phase ?? 'ready'") == "ready")

    def click(self, selector, text=None, by="mouse"):
        self.ready()
        self.stroke([self.middle(selector, text)], by)

    def drag(self, start, end, by="mouse"):
        self.ready()
        steps = [[a + (b - a) * step / 4 for a, b in zip(start, end, strict=True)] for step in range(5)]
        self.stroke(steps, by)

    def keys(self, *keys):
        for key in keys:
            self.ready()
            self.press(key)

    def type(self, selector, text):
        script = "Object.assign(document.querySelector(args[0]), {value: args[1]})"
        self.run(f"{script}.dispatchEvent(new Event('input'))", selector, text)

    def visit(self, view):
        self.click(f'nav a[href="#{view}"]')
        self.see(f'[data-view="{view}"]')

    def focus(self):
        """A window without a screen always has the focus, so it is told."""
        self.run("dispatchEvent(new Event('focus'))")


class ChromiumWindow(Window):
    def __init__(self, context):
        self.page = context.new_page()
        self.load, self.press, self.close = self.page.goto, self.page.keyboard.press, self.page.close
        self._protocol = context.new_cdp_session(self.page)

    def run(self, script, *args):
        return self.page.evaluate(f"(args) => {{ {script} }}", list(args))

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def stroke(self, points, by):
        """Press at the first point, and let go at the last. `by` is mouse, right (its button) or touch."""
        if by == "touch":
            for at, (x, y) in enumerate(points):
                event = {"type": "touchMove" if at else "touchStart", "touchPoints": [{"x": x, "y": y}]}
                self._protocol.send("Input.dispatchTouchEvent", event)
            self._protocol.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
            return
        mouse, button = self.page.mouse, "right" if by == "right" else "left"
        mouse.move(*points[0])
        mouse.down(button=button)
        for point in points[1:]:
            mouse.move(*point)
        mouse.up(button=button)


@contextmanager
def chromium_windows(path):
    """Gives a function that opens a window."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        context = browser.new_context(has_touch=True)
        yield lambda: ChromiumWindow(context)


class Marionette:
    """WebDriver's commands, each as JSON after its length."""

    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._receive()
        self("NewSession")
        self.current = None

    def __call__(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1).strip(b":"), b""))
        return json.loads(self._stream.read(int(length)))


class FirefoxWindow(Window):
    KEYS = {  # noqa: RUF012
        "Shift": "\ue008",
        "Escape": "\ue00c",
        "ArrowLeft": "\ue012",
        "ArrowUp": "\ue013",
        "ArrowRight": "\ue014",
        "ArrowDown": "\ue015",
    }

    def __init__(self, marionette):
        self._marionette = marionette
        self._handle = marionette("NewWindow", type="tab")["handle"]

    def _send(self, command, **parameters):
        if self._marionette.current != self._handle:
            self._marionette("SwitchToWindow", handle=self._handle)
            self._marionette.current = self._handle
        return self._marionette(command, **parameters)

    def load(self, url):
        self._send("Navigate", url=url)

    def run(self, script, *args):
        return self._send("ExecuteScript", script=f"const args = arguments; {script}", args=args)["value"]

    def resize(self, width, height):
        self._send("SetWindowRect", width=width, height=height)

    def close(self):
        self._marionette("SwitchToWindow", handle=self._send("CloseWindow")[0])
        self._marionette.current = None

    def press(self, key):
        keys = [self.KEYS.get(name, name) for name in key.split("+")]
        actions = [{"type": "keyDown", "value": key} for key in keys]
        actions += [{"type": "keyUp", "value": key} for key in reversed(keys)]
        self._send("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def stroke(self, points, by):
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in points)
        button, kind = {"button": 2 if by == "right" else 0}, "touch" if by == "touch" else "mouse"
        actions = [first, {"type": "pointerDown", **button}, *rest, {"type": "pointerUp", **button}]
        source = {"type": "pointer", "id": kind, "parameters": {"pointerType": kind}, "actions": actions}
        self._send("PerformActions", actions=[source])
        self._send("ReleaseActions")  # or the next press would count as a second click


@contextmanager
def firefox_windows(path, profile):
    """Gives a function that opens a window."""
    preferences = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines), encoding="utf-8")
    command = [path, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            note = profile / "MarionetteActivePort"
            port = eventually(lambda: note.exists() and note.read_bytes(), "Firefox did not start")
            with socket.create_connection(("127.0.0.1", int(port)), PATIENCE) as connection:
                marionette = Marionette(connection)
                yield lambda: FirefoxWindow(marionette)
        finally:
            process.terminate()
