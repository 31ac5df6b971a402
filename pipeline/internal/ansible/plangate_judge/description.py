"""What is told of a play or a task, before it is rendered. events.go reads it."""

from __future__ import annotations

import functools
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import yaml
from ansible.playbook.handler import Handler
from ansible.playbook.play import Play
from ansible.playbook.task import Task

from .attempt import only_reads
from .operation import SOURCE_FOLDERS, operation_of
from .risks import risk_of
from .written import BUILTIN, ancestors, digest, listed, may_claim, module, scalars, source, yaml_nodes

HOLDS_TASKS = ("pre_tasks", "tasks", "post_tasks", "handlers", "block", "rescue", "always")


@dataclass(frozen=True)
class Place:
    name: str  # as written
    file: str
    line: int


def describe_play(play: Play, loader: Any) -> dict[str, object]:
    pattern = ",".join(map(str, listed(source(play).get("hosts"))))
    place = _place_of(play, unnamed=pattern)
    return {**asdict(place), "turn": _turn(place, loader), "digest": digest(source(play))}


def describe_task(task: Task, loader: Any) -> dict[str, object]:
    place = _place_of(task, unnamed=module(task))
    includes = [node for node in ancestors(task) if isinstance(node, Task)]  # and imports
    operation = operation_of(task)
    return {
        **asdict(place),
        "id": task._uuid,
        "turn": _turn(place, loader),
        "module": module(task),
        "parents": [asdict(_place_of(include, unnamed=module(include))) for include in reversed(includes)],
        "digest": digest(source(task), task.when, _digest_of_code(task, place)),
        "may_claim": may_claim(task),
        "reads": only_reads(task, operation),
        "risk": risk_of(operation),
        "handler": isinstance(task, Handler),
    }


def _place_of(node: Play | Task, *, unnamed: str) -> Place:
    path, _, line = (node.get_path() or "").rpartition(":")
    return Place(str(source(node).get("name") or unnamed), path, int(line or 0))


def _digest_of_code(task: Task, place: Place) -> str:
    """Of the script or the file of tasks that a task runs."""
    operation = operation_of(task)
    if module(task) not in ("script", "include_tasks") or not (name := operation.controller_source):
        return ""
    for base in [*task.get_search_path(), os.path.dirname(place.file)]:
        for path in (os.path.join(base, SOURCE_FOLDERS[operation.module], name), os.path.join(base, name)):
            if os.path.isfile(path) and os.access(path, os.R_OK):
                with open(path, "rb") as file:
                    return hashlib.sha256(file.read()).hexdigest()
    return ""


def _turn(place: Place, loader: Any) -> int:
    """Counted in the file and not in the run, which may never come to some of the namesakes."""
    namesakes = _lines_by_name(place.file, loader).get(place.name, ())
    return 1 + sum(line < place.line for line in namesakes)


@functools.cache
def _lines_by_name(path: str, loader: Any) -> Mapping[str, set[int]]:
    lines: dict[str, set[int]] = defaultdict(set)
    if os.path.isfile(path):
        with open(loader.get_real_file(path), "rb") as file:  # decrypted, if need be
            for name, line in _headings(yaml_nodes(file.read())):
                lines[name].add(line)
    return lines


def _headings(node: yaml.Node | None) -> Iterator[tuple[str, int]]:
    """Each name that a play or task in a list may go by, with its line."""
    if not isinstance(node, yaml.SequenceNode):
        return
    for entry in node.value:
        if not isinstance(entry, yaml.MappingNode):
            continue
        yaml.constructor.SafeConstructor().flatten_mapping(entry)
        keys = {str(key.value): value for key, value in entry.value}
        if "block" not in keys:
            yield from ((name, entry.start_mark.line + 1) for name in _names(keys))
        for key in HOLDS_TASKS:
            yield from _headings(keys.get(key))


def _names(keys: Mapping[str, yaml.Node]) -> list[str]:
    """A task with no name goes by its module, which may be any of its keys."""
    written = {key: ",".join(scalars(keys[key])) for key in ("name", "hosts", "action", "local_action") if key in keys}
    if name := written.get("name") or written.get("hosts"):
        return [name]
    actions = [re.split("[ ,]", action)[0] for action in written.values()]
    return [BUILTIN.sub("", word) for word in [*keys, *actions]]
