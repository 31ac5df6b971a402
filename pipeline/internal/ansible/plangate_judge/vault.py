"""Finds the values that a run can decrypt, so that plangate can mask them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml
from ansible import context
from ansible.errors import AnsibleError
from ansible.playbook import Playbook

from .written import listed, scalars, yaml_nodes

# A whole file, or a value within YAML or JSON.
VAULTED = re.compile(rb"(\$ANSIBLE_VAULT;[^\r\n\\]+)((?:(?:\s|\\n)+[0-9a-f]+(?= *(?:[\r\n\\\"']|\Z)))+)")
VARS_EXTENSIONS = ("", ".yml", ".yaml", ".json")


def secrets_of(playbook: Playbook, root: str) -> Iterator[str]:
    vault = playbook._loader._vault
    if vault.secrets:
        for path, content in _texts(_places(playbook, root), set()):
            yield from _values(content, vault, holds_variables=os.path.splitext(path)[1] in VARS_EXTENSIONS)


def _places(playbook: Playbook, root: str) -> Iterator[str]:
    """Where this run may find encrypted data."""
    yield root
    yield os.path.dirname(os.path.abspath(playbook._file_name))
    for inventory in listed(context.CLIARGS.get("inventory")):
        yield inventory
        yield from (os.path.join(os.path.dirname(inventory), name) for name in ("group_vars", "host_vars"))
    yield from (extra[1:] for extra in listed(context.CLIARGS.get("extra_vars")) if extra.startswith("@"))


def _texts(paths: Iterable[str], seen: set[str]) -> Iterator[tuple[str, bytes]]:
    """The text files at or below paths, with their content. Links are followed, as Ansible follows them."""
    for path in paths:
        real = os.path.realpath(path)
        if real in seen or os.path.basename(path) in (".git", ".terraform") or not os.access(real, os.R_OK):
            continue
        seen.add(real)
        try:
            if os.path.isdir(real):
                yield from _texts([os.path.join(path, name) for name in os.listdir(real)], seen)
            elif os.path.isfile(real):
                yield path, _read_text(real)
        except (FileNotFoundError, PermissionError):
            continue  # then Ansible cannot read it either


def _read_text(path: str) -> bytes:
    """A binary file counts as empty."""
    with open(path, "rb") as file:
        start = file.read(4096)
        return b"" if b"\0" in start else start + file.read()


def _values(content: bytes, vault: Any, *, holds_variables: bool) -> Iterator[str]:
    for found in VAULTED.finditer(content):
        header, body = found.groups()
        try:
            plain = vault.decrypt(b"\n".join([header.strip(), *body.replace(b"\\n", b" ").split()]))
        except AnsibleError:
            continue  # it has another password
        whole_file = found.start() == 0
        variables = yaml_nodes(plain) if whole_file and holds_variables else None
        if isinstance(variables, yaml.MappingNode):
            yield from (value for value in scalars(variables) if not value.startswith("$ANSIBLE_VAULT;"))
        elif b"\0" not in plain:  # no diff or message shows a binary file
            yield plain.decode(errors="replace")
        yield from _values(plain, vault, holds_variables=False)
