"""Plays and tasks as their author wrote them."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import yaml
from ansible.playbook.block import Block
from ansible.playbook.task import Task

BUILTIN = re.compile(r"^ansible\.(builtin|legacy)\.")
INCLUDES = ("include", "include_tasks", "include_role")


def listed(value: object) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, (list, tuple)) else [value]


def strings(value: object) -> Iterator[str]:
    """The texts anywhere in a value, without the keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        for part in value.values():
            yield from strings(part)
    elif isinstance(value, (list, tuple)):
        for part in value:
            yield from strings(part)


def yaml_nodes(text: bytes) -> yaml.Node | None:
    """Unlike the values of a text, its nodes have lines, and need none of Ansible's tags."""
    try:
        return yaml.compose(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError:
        return None


def scalars(node: yaml.Node) -> list[str]:
    """The values below a node, without the keys."""
    if isinstance(node, yaml.ScalarNode):
        return [node.value]
    parts = [value for _, value in node.value] if isinstance(node, yaml.MappingNode) else node.value
    return [found for part in parts for found in scalars(part)]


def is_true(value: object) -> bool:
    return str(value).lower() in ("true", "yes", "on", "1")


def canonical(value: object) -> object:
    if isinstance(value, Mapping):
        return {str(key): canonical(part) for key, part in value.items()}
    if isinstance(value, (list, tuple)):
        return [canonical(part) for part in value]
    return str(getattr(value, "_ciphertext", value))  # str() would decrypt a vaulted value


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(canonical(values), sort_keys=True).encode()).hexdigest()


def source(node: object) -> Mapping[str, Any]:
    """A play or task as it was written. The public attributes are rendered in place."""
    written = getattr(node, "_ds", None)
    return written if isinstance(written, Mapping) else {}


def module(task: Task) -> str:
    return BUILTIN.sub("", str(task.action))


def name_of(task: Task) -> str:
    return str(source(task).get("name") or module(task))


def leaves(nodes: Iterable[Block | Task], *, rescues: bool = True) -> Iterator[Task]:
    for node in nodes:
        if isinstance(node, Block):
            rescue = listed(node.rescue) if rescues else []
            yield from leaves(listed(node.block) + rescue + listed(node.always), rescues=rescues)
        else:
            yield node


def ancestors(task: Task) -> Iterator[Block | Task]:
    """The blocks, includes and imports around a task, innermost first."""
    parent = task._parent
    while parent is not None:
        yield parent
        parent = parent._parent


def includes_around(task: Task) -> list[Task]:
    return [node for node in ancestors(task) if isinstance(node, Task) and module(node) in INCLUDES]


def play_of(task: Task) -> Any:
    return next(node._play for node in ancestors(task) if isinstance(node, Block))


def role_name(task: Task) -> str:
    return str(task._role.get_name()) if task._role else ""


def loop_variable(task: Task) -> str:
    return str(getattr(task.loop_control, "loop_var", None) or "item")


def may_claim(task: Task) -> bool:
    """Whether the task's changed_when can report a change."""
    return any(str(test).lower() != "false" for test in listed(task.changed_when))


def denies_changes(task: Task) -> bool:
    return any(str(test).lower() == "false" for test in listed(task.changed_when))


def denies_failures(task: Task) -> bool:
    return any(str(test).lower() == "false" for test in listed(task.failed_when))


def own_check_mode(task: Task) -> object:
    """The check_mode that is written on or around a task. In a preview its attribute cannot tell that from --check."""
    for node in (task, *ancestors(task)):
        if "check_mode" in source(node):
            return source(node)["check_mode"]
    for role in [task._role, *reversed(task.get_dep_chain() or [])]:
        value = getattr(role, "_check_mode", None)
        if isinstance(value, (bool, str)):
            return value
    return source(play_of(task)).get("check_mode")
