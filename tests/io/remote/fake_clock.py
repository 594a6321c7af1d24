"""The test's side of fake_clock.c: the time of a process that has it preloaded. All times are in seconds."""

import fcntl
import mmap
import select
import termios
import time

NOW, INTERRUPT_AT, SILENT_UNTIL = range(3)
PORTS = 1 << 16
FOR_EVER = 1 << 40


def has_delivered_all(connection):
    return not any(fcntl.ioctl(connection, termios.TIOCOUTQ, bytes(4)))


class FakeClock:
    def __init__(self, path):
        self.path = path
        with path.open("w+b") as file:
            file.truncate(8 * (SILENT_UNTIL + PORTS))
            self.milliseconds = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        # MinIO refuses a signature whose time is 15 minutes off its own.
        self.started = self.milliseconds[NOW] = int(time.time()) * 1000

    @property
    def now(self):
        return self.milliseconds[NOW] / 1000

    @property
    def elapsed(self):
        return (self.milliseconds[NOW] - self.started) / 1000

    def after(self, seconds):
        return self.milliseconds[NOW] + round(seconds * 1000)

    def advance(self, seconds):
        self.milliseconds[NOW] = self.after(seconds)

    def press_ctrl_c_after(self, seconds):
        self.milliseconds[INTERRUPT_AT] = self.after(seconds)

    def keep_silent(self, connection, seconds=FOR_EVER):
        """For a server: lets the client wait so long. False if it hangs up first."""
        entry, end = SILENT_UNTIL + connection.getpeername()[1], self.after(seconds)
        try:
            while not select.select([connection], [], [], 0.002)[0]:
                if has_delivered_all(connection):
                    self.milliseconds[entry] = end
                if self.milliseconds[NOW] >= end:
                    return True
            return False
        finally:
            self.milliseconds[entry] = 0
