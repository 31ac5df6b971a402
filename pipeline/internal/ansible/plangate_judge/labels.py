"""Names the items of loops. A whole item is never shown: it may hold a password beside the name."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ansible.playbook.task import Task

from .flow import Scope
from .written import loop_variable

NAMING_KEYS = ("name", "username", "user", "login", "path", "dest", "filename", "server_name", "key", "id", "src")
# What a task registered for each of its own items, and the pattern of a line that is edited.
LESSER_KEYS = ("item", "option", "regexp", "port")
SECRET_NAME = re.compile(r"pass(w(or)?d|phrase)|secret|token|credential|private|api_?key", re.IGNORECASE)


@dataclass(frozen=True)
class Label:
    """One item. Its identity is for comparing, and leaves Ansible only as a digest."""

    identity: str
    shown: str


def label_of(task: Task, scope: Scope) -> Label:
    """The current item of a task's loop, or of an include's."""
    written = getattr(task.loop_control, "label", None)
    label = scope.render(written) if written else None
    if label in (None, "*"):
        item = scope.variables.get(loop_variable(task))
        label = _name(item)
        loop = scope.trace(task.loop)
        guarded = loop.secret or loop.may_act or any(SECRET_NAME.search(".".join((use.name, *use.path))) for use in loop.seen)
        hidden = guarded and not (isinstance(item, Mapping) and item.get("name") == label)
    else:
        label = _name(label)
        hidden = False
    return Label(identity=label, shown="" if hidden or "\n" in label else label)


def _name(item: object) -> str:
    if isinstance(item, Mapping):
        # In a pair from dict2items, `key` is a name. Elsewhere it may be a real key.
        keys = (key for key in NAMING_KEYS + LESSER_KEYS if key in item and (key != "key" or "value" in item))
        return next(filter(None, (_name(item[key]) for key in keys)), "")
    if isinstance(item, (list, tuple)):
        return " / ".join(filter(None, map(_name, item)))
    return str(item) if isinstance(item, (str, int, float)) else ""
