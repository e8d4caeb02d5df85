"""Looks at the processes of a server that a test has started. It needs Linux's /proc."""

import re
from contextlib import suppress
from pathlib import Path


def children(parent):
    """The ids of a process's living children."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, its_parent = stat.read_text().rpartition(")")[2].split()[:2]
            if int(its_parent) == parent and state != "Z":
                found.append(int(stat.parent.name))
    return sorted(found)


def web_processes(server):
    """`serve` starts granian, which starts these."""
    return [pid for child in children(server.process.pid) for pid in children(child)]


class PeakMemory:
    """`growth()` is how far, in bytes, the process has been above its present size."""

    def __init__(self, pid):
        self.folder = Path(f"/proc/{pid}")
        (self.folder / "clear_refs").write_text("5")
        self.start = self._peak()

    def growth(self):
        return self._peak() - self.start

    def _peak(self):
        return int(re.search(r"VmHWM:\s*(\d+)", (self.folder / "status").read_text())[1]) * 1024
