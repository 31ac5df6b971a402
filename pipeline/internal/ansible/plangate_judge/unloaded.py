"""Reads the files of an include or include_vars that the preview did not load, for what they would set and do."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ansible import constants
from ansible.errors import AnsibleError
from ansible.parsing.splitter import parse_kv

from .flow import Scope, as_authored
from .operation import Family, Operation
from .written import BUILTIN, is_true, listed

YAML_FILES = (".yml", ".yaml", ".json")


@dataclass
class Unloaded:
    files: set[str] = field(default_factory=set)
    documents: list[object] = field(default_factory=list)
    variables: set[str] = field(default_factory=set)
    notifications: list[str] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)  # those that change files
    whole: bool = True  # no other variable can come of it


def read_unloaded(operation: Operation, scope: Scope) -> Unloaded:
    unloaded = Unloaded()
    _read(operation, scope, unloaded)
    return unloaded


def _read(operation: Operation, scope: Scope, unloaded: Unloaded) -> None:
    files = _files(operation, scope)
    unloaded.whole &= bool(files)
    for path in files:
        if path in unloaded.files:
            continue
        unloaded.files.add(path)
        try:
            document = scope.loader.load_from_file(path) if path.endswith(YAML_FILES) else None
        except AnsibleError:
            continue  # the real run will say what is wrong with it
        unloaded.documents.append(document)
        if operation.module == "include_vars":
            unloaded.variables |= set(operation.values("name") or (document if isinstance(document, Mapping) else ()))
        elif isinstance(document, Mapping) and is_true(operation.text("public")):  # a role's defaults and vars
            unloaded.variables |= set(document)
        elif isinstance(document, list):
            for task in _tasks(document):
                _read_task(task, scope, unloaded)


def _files(operation: Operation, scope: Scope) -> list[str]:
    if operation.module.endswith("_role"):
        places = [os.path.join(scope.loader.get_basedir(), "roles"), *constants.DEFAULT_ROLES_PATH, ""]
        roles = (scope.find(os.path.join(place, operation.text("name", "role")), "roles") for place in places)
        return [path for path in next(filter(None, roles), []) if "/.git/" not in path]
    name = operation.text("_raw_params", "file", "dir")
    if operation.module == "include_vars":
        return scope.find("vars/*" if name == "*" else name, "vars")
    return scope.find(name, "tasks")


def _tasks(entries: object) -> Iterator[Mapping[str, object]]:
    for entry in listed(entries):
        if isinstance(entry, Mapping):
            yield entry
            for section in ("block", "rescue", "always"):
                yield from _tasks(entry.get(section))


def _read_task(task: Mapping[str, object], scope: Scope, unloaded: Unloaded) -> None:
    unloaded.notifications += listed(task.get("notify"))
    for key, value in task.items():
        name = BUILTIN.sub("", str(key))
        if name == "register":
            unloaded.variables.add(str(value))
        elif name == "set_fact":
            pairs = (
                value if isinstance(value, Mapping) else [word.partition("=")[0] for word in str(value).split() if "=" in word]
            )
            unloaded.variables |= set(pairs)
        elif name.startswith(("include_", "import_")):
            args = value if isinstance(value, Mapping) else {"file": value}
            _read(Operation(name, scope.render(as_authored(args))), scope, unloaded)
        elif _changes_files(Operation(name, {})):
            unloaded.operations.append(Operation(name, scope.render(as_authored(_arguments(name, value)))))


def _changes_files(operation: Operation) -> bool:
    return operation.family in (Family.FILE, Family.COMMAND) and not operation.reads


def _arguments(module: str, written: object) -> Mapping[str, object]:
    if isinstance(written, Mapping):
        return written
    try:
        return parse_kv(str(written), check_raw=Operation(module, {}).family is Family.COMMAND)
    except AnsibleError:
        return {}  # the real run will say what is wrong with it
