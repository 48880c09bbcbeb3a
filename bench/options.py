"""What the command line asked for."""

import importlib.util
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Options:
    threads: int
    data: Path | None = None
    only: Sequence[str] = ()
    peers: Sequence[str] | None = None
    full: bool = False
    chart: Path | None = None
    bonsai_python: Path | None = None
    missing_peers: set[str] = field(default_factory=set)

    def wants(self, case):
        """Whether `--only` selects this case."""
        return not self.only or any(_plain(text) in _plain(case) for text in self.only)

    def has(self, module):
        """Whether the peer with this import name is installed, and selected by `--peers`."""
        if self.peers is not None and module not in self.peers:
            return False
        if importlib.util.find_spec(module) is None:
            self.missing_peers.add(module)
            return False
        return True


def _plain(text):
    return text.lower().replace("×", "x").replace(" ", "")
