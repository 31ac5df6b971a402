"""What the tasks so far have left in doubt, shared between Ansible's processes."""

from __future__ import annotations

import os
import pickle
import struct
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from typing import Union

from .effects import Effect, Pending

EVERY_HOST = ""
CONTROLLER = "(controller)"
_LENGTH = struct.Struct("!I")


@dataclass(frozen=True)
class Origin:
    """How a variable came by its value during the run."""

    sure: frozenset[str] | None = None  # the attributes that the real run will see too, "" for the whole; None for all
    inputs: str = ""  # stands for the value in a digest, since the value may differ every time
    secret: bool = False  # a task with no_log set it

    def doubts(self, attribute: str) -> bool:
        return self.sure is not None and attribute not in self.sure


UNKNOWN: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Assigned:
    host: str
    name: str
    origin: Origin | None  # None if it has been loaded afresh from a file or from the host


@dataclass(frozen=True)
class Undone:
    host: str
    effect: Effect


@dataclass(frozen=True)
class Unread:
    """Variables were not loaded, and their names are not known."""

    host: str
    surely_sets: bool  # it is a file of variables, and not of tasks, which may set none


@dataclass(frozen=True)
class Fork:
    """The real run may go another way from here: at an include, or at a meta task that ends the play."""

    host: str
    within: str  # the id of the include, the play or the role
    variable: str  # on which it depends
    closed: bool = False  # the preview must run nothing behind it


@dataclass(frozen=True)
class Excused:
    """The preview went on past a failure."""

    host: str
    batch: int
    task_id: str
    fatal: bool  # it would have stopped the batch's other hosts too


Entry = Union[Assigned, Undone, Unread, Fork, Excused]


class Ledger:
    """Each task runs in a forked worker. So entries go through a file, which the parent reads before it forks again."""

    def __init__(self, folder: str) -> None:
        self._file = tempfile.TemporaryFile("ab+", buffering=0, dir=folder)  # noqa: SIM115 (open until Ansible ends)
        self._offset = 0
        self._origins: dict[str, dict[str, Origin | None]] = defaultdict(dict)  # by name, then by host
        self._effects: dict[str, list[Effect]] = defaultdict(list)
        self._unread: set[Unread] = set()
        self._forks: dict[tuple[str, str], Fork] = {}
        self._excused: list[Excused] = []
        self.batch = 0  # counts the plays, and their batches under `serial`

    def note(self, *entries: Entry) -> None:
        if entries:
            data = pickle.dumps(entries)
            self._file.write(_LENGTH.pack(len(data)) + data)
            self.catch_up()

    def catch_up(self) -> None:
        descriptor = self._file.fileno()
        while len(header := os.pread(descriptor, _LENGTH.size, self._offset)) == _LENGTH.size:
            (length,) = _LENGTH.unpack(header)
            data = os.pread(descriptor, length, self._offset + _LENGTH.size)
            if len(data) < length:
                return
            self._offset += _LENGTH.size + length
            for entry in pickle.loads(data):  # the file has no name, so only this program can have written it
                self._apply(entry)

    def _apply(self, entry: Entry) -> None:
        if isinstance(entry, Assigned):
            if entry.host == EVERY_HOST:
                self._origins[entry.name].clear()
            self._origins[entry.name][entry.host] = entry.origin
        elif isinstance(entry, Undone):
            self._effects[entry.host].append(entry.effect)
        elif isinstance(entry, Unread):
            self._unread.add(entry)
        elif isinstance(entry, Fork):
            earlier = self._forks.get((entry.host, entry.within))
            if not (earlier and earlier.closed):
                self._forks[entry.host, entry.within] = entry
        else:
            self._excused.append(entry)

    def origin(self, name: str, host: str) -> Origin | None:
        by_host = self._origins.get(name, {})
        return by_host.get(host, by_host.get(EVERY_HOST))

    def origins_anywhere(self, name: str) -> list[Origin]:
        return [origin for origin in self._origins.get(name, {}).values() if origin]

    def names(self) -> list[str]:
        return list(self._origins)

    def may_define(self, name: str, host: str) -> bool:
        """Whether the real run may have a variable that the preview lacks."""
        origin = self.origin(name, host)
        return any(unread.host == host for unread in self._unread) or bool(origin and origin.doubts(""))

    def lacks_variables(self, host: str) -> bool:
        return Unread(host, surely_sets=True) in self._unread

    def pending(self, host: str) -> Pending:
        return Pending(self._effects.get(host, []))

    def forks(self, host: str, places: list[str]) -> list[Fork]:
        keys = [(owner, place) for place in places for owner in (host, EVERY_HOST)]
        return [self._forks[key] for key in keys if key in self._forks]

    def is_behind_a_failure(self, host: str, task_id: str) -> bool:
        """Whether an excused failure would have kept this host from this task."""
        return any(
            failure.batch != self.batch or (failure.task_id != task_id and (failure.fatal or failure.host == host))
            for failure in self._excused
        )
