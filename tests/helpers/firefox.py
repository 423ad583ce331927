"""Headless Firefox on local files, driven by Marionette, since Playwright cannot drive Debian's build."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager

OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "browser.region.network.url": "",
    "browser.newtabpage.enabled": False,
    "browser.startup.page": 0,
    "browser.startup.homepage_override.mstone": "ignore",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.blockedURIs.enabled": False,
    "browser.search.update": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "extensions.update.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "telemetry.fog.test.localhost_port": -1,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
}
"""Preferences that turn off updates, telemetry and all other use of the network."""
PATIENCE = 90


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "Firefox took too long"
        time.sleep(0.05)
    return found


class Firefox:
    def __init__(self, stream, folder):
        self.stream, self.folder = stream, folder
        self.receive()  # the greeting
        self.send("NewSession")
        self.send("SetWindowRect", width=2000, height=1250)

    def receive(self):
        size = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(size)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result and result.get("value")

    def evaluate(self, expression, *arguments):
        return self.send("ExecuteScript", script=f"return {expression}", args=arguments)

    def open(self, address, width, height):
        """Open a page in a frame of this size, since a window cannot be as narrow as a phone."""
        frame = (
            f'<iframe src="{address}" width={width} height={height} style="border:0;display:block"></iframe>'
        )
        (file := self.folder / "frame.html").write_text(f'<!doctype html><body style="margin:0">{frame}')
        self.send("Navigate", url=file.as_uri())
        self.send("SwitchToFrame", id=0)
        self.evaluate("window.focus()")

    def press(self, key):
        strokes = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        self.send("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def click(self, selector):
        [element] = self.send("FindElement", using="css selector", value=selector).values()
        self.send("ElementClick", id=element)


@contextmanager
def started(program, folder):
    (profile := folder / "profile").mkdir()
    preferences = {**OFFLINE, "marionette.port": 0}  # any free port, which it writes in a file
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile, "about:blank"]
    env = {
        **os.environ,
        "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1",  # without it, the preference for the settings server is ignored
        "MOZ_CRASHREPORTER_DISABLE": "1",
        "MOZ_HEADLESS_WIDTH": "2000",
        "MOZ_HEADLESS_HEIGHT": "1250",
    }
    with subprocess.Popen(command, env=env) as process:
        try:
            file = profile / "MarionetteActivePort"
            port = int(wait_for(lambda: file.exists() and file.read_text()))
            with (
                socket.create_connection(("127.0.0.1", port), PATIENCE) as link,
                link.makefile("rwb") as stream,
            ):
                yield Firefox(stream, folder)
        finally:
            process.kill()
