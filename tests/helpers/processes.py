"""Starting and ending a process, in the same way on every system."""

import signal
import subprocess
import sys

IS_WINDOWS = sys.platform == "win32"
KILL = signal.SIGTERM if IS_WINDOWS else signal.SIGKILL
"""The signal that ends a process at once, for `os.kill`."""
PRESS_CTRL_C = """
import ctypes, sys
system = ctypes.WinDLL("kernel32")
system.FreeConsole()
if system.AttachConsole(int(sys.argv[1])):
    system.SetConsoleCtrlHandler(None, True)
    system.GenerateConsoleCtrlEvent(0, 0)
"""


def started(command, **options):
    """A process that can be sent Ctrl-C. On Windows that goes to a whole console, so it gets its own."""
    flags = subprocess.CREATE_NO_WINDOW if IS_WINDOWS else 0
    return subprocess.Popen([*map(str, command)], creationflags=flags, **options)


def send(process, ending):
    """Send `KILL`, or Ctrl-C as `signal.SIGINT`."""
    if IS_WINDOWS and ending == signal.SIGINT:
        subprocess.run([sys.executable, "-S", "-c", PRESS_CTRL_C, str(process.pid)], check=True)
    else:
        process.send_signal(ending)
