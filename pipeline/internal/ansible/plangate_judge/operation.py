"""What a module is asked to do: to which files, services, accounts and packages."""

from __future__ import annotations

import enum
import fnmatch
import posixpath
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ansible.playbook.task import Task

from .written import is_true, listed, module, strings


class Family(enum.Enum):
    """The kind of thing that a module works on."""

    FILE = "file"
    SERVICE = "service"
    ACCOUNT = "account"
    PACKAGE = "package"
    COMMAND = "command"
    CONTROLLER = "controller"
    OTHER = "other"


GUARDS = ("assert", "fail", "validate_argument_spec")
WAITS = ("wait_for", "wait_for_connection", "win_wait_for", "win_wait_for_process", "async_status")
READERS = ("find", "gather_facts", "getent", "ping", "setup", "slurp", "stat", "win_find", "win_stat", *WAITS)
EDITORS = ("lineinfile", "blockinfile", "replace", "ini_file", "xml")
WRITERS = ("copy", "template", "get_url", "assemble")
UNPACKERS = ("unarchive", "git", "subversion", "synchronize")
REPOSITORIES = ("apt_repository", "deb822_repository", "yum_repository", "zypper_repository", "apt_key", "rpm_key")
INSTALLERS = ("apt", "apk", "dnf", "dnf5", "gem", "npm", "package", "pacman", "pip", "snap", "yum", "zypper")
_MODULES = {
    Family.FILE: (*EDITORS, *WRITERS, *UNPACKERS, "file", "acl", "fetch", "find", "slurp", "stat", "tempfile"),
    Family.SERVICE: ("service", "systemd", "systemd_service", "sysvinit", "service_facts"),
    Family.ACCOUNT: ("user", "group", "authorized_key", "getent"),
    Family.PACKAGE: (*INSTALLERS, *REPOSITORIES, "package_facts"),
    Family.COMMAND: ("command", "shell", "raw", "script", "expect", "win_command", "win_shell", "win_powershell"),
    Family.CONTROLLER: (
        *GUARDS,
        *("add_host", "debug", "group_by", "include", "include_role", "include_tasks", "include_vars"),
        *("meta", "pause", "set_fact", "set_stats"),
    ),
}
_FAMILIES = {name: family for family, names in _MODULES.items() for name in names}

# The modules that read a file of the controller's, with the folder of a role in which Ansible looks for it.
SOURCE_FOLDERS = {
    "copy": "files",
    "include_tasks": "tasks",
    "include_vars": "vars",
    "patch": "files",
    "script": "files",
    "template": "templates",
    "unarchive": "files",
}
SOURCE_ARGUMENTS = ("src", "file", "dir", "_raw_params")
ATTRIBUTES = ("mode", "owner", "group")
TARGET_ARGUMENTS = ("path", "dest", "name", "destfile", "paths")
TEXT_ARGUMENTS = ("content", "line", "block", "regexp", "replace", "validate", "shell", "value", "job")

# Programs that touch nothing but the paths on their command line.
PLAIN_READERS = re.compile(r"\[|cat|cut|date|diff|echo|exit|false|grep|head|id|ls|printf|sleep|tail|test|true|uname|wc")
PLAIN_WRITERS = re.compile(r"chgrp|chmod|chown|cp|install|ln|mkdir|mv|rm|rmdir|sed|tee|touch|truncate")
PATH_IN_TEXT = re.compile(r"(?<![\w/.:-])(?:[/~]|\$\w+/)[^\s'\"`;|&<>(),:]+")
WORD = re.compile(r"\w[\w.@+-]*")


def normal_path(path: str) -> str:
    """One spelling for each place, through the links that every Linux has."""
    path = posixpath.normpath(re.sub(r"^~(\w)", r"/home/\1", path))
    path = re.sub(r"^/(s?bin|lib|lib64)/", r"/usr/\1/", path)
    return re.sub(r"^/var/run/", "/run/", path)


def paths_in(text: str) -> set[str]:
    return {normal_path(path.rstrip(".")) for path in PATH_IN_TEXT.findall(text)} - {"/dev/null"}


def same_path(a: str, b: str) -> bool:
    """Either may have wildcards, of its own or for what could not be rendered."""
    return a == b or ("*" in a and fnmatch.fnmatchcase(b, a)) or ("*" in b and fnmatch.fnmatchcase(a, b))


def is_unknown(path: str) -> bool:
    """Whether no part of it could be rendered."""
    return not path.strip("*/")


def is_below(path: str, folder: str) -> bool:
    return same_path(path, folder.rstrip("/") + "/*")


@dataclass(frozen=True)
class Operation:
    """A module with its arguments. A part of one that is not known is an asterisk."""

    module: str  # without its collection
    args: Mapping[str, object]
    become_user: str = ""

    @property
    def family(self) -> Family:
        return _FAMILIES.get(self.module, Family.OTHER)

    @property
    def reads(self) -> bool:
        return self.module in READERS or self.module.endswith(("_facts", "_info"))

    @property
    def removes(self) -> bool:
        disables = self.family is Family.SERVICE and "enabled" in self.args and not is_true(self.args["enabled"])
        return disables or self.text("state") in ("absent", "removed", "stopped", "unmounted")

    def text(self, *keys: str) -> str:
        """The first of these arguments that is given."""
        return next((str(self.args[key]) for key in keys if self.args.get(key)), "")

    def values(self, *keys: str) -> list[str]:
        """These arguments' values, each of which may be a list or have commas."""
        texts = [str(value) for key in keys for value in listed(self.args.get(key))]
        return [part.strip() for text in texts for part in text.split(",") if part.strip()]

    @cached_property
    def command(self) -> str:
        if self.family is not Family.COMMAND:
            return ""
        return self.text("_raw_params", "cmd", "command") or " ".join(map(str, listed(self.args.get("argv"))))

    @property
    def words(self) -> list[str]:
        try:
            return [word.rstrip(";") for word in shlex.split(self.command)]
        except ValueError:  # a lone quote, as in a script's comment
            return self.command.split()

    @cached_property
    def programs(self) -> list[str]:
        steps = [step.split() for step in re.split(r"[|;&\n]+", re.sub(r"\d?>&\d", "", self.command))]
        return [posixpath.basename(words[0]) for words in steps if words]

    @property
    def is_plain(self) -> bool:
        """Whether this is a command that can change only the paths that it spells out."""
        known = all(PLAIN_READERS.fullmatch(name) or PLAIN_WRITERS.fullmatch(name) for name in self.programs)
        return bool(self.programs) and known and self.module != "script" and not re.search(r"[$`*]", self.command)

    @property
    def plainly_writes(self) -> bool:
        redirects = re.search(r">(?!&|\s*/dev/null)", self.command)
        return self.is_plain and bool(redirects or any(PLAIN_WRITERS.fullmatch(name) for name in self.programs))

    @property
    def controller_source(self) -> str:
        if self.module == "script":
            return next(iter(self.command.split()), "")
        if self.module not in SOURCE_FOLDERS or is_true(self.args.get("remote_src")):
            return ""
        return self.text(*SOURCE_ARGUMENTS)

    @property
    def attributes(self) -> dict[str, str]:
        """Those of a file that it sets."""
        return {key: self.text(key) for key in ATTRIBUTES if self.text(key)}

    def located(self, path: str) -> str:
        return normal_path(posixpath.join(self.text("chdir"), path) if not path.startswith("~") else path)

    @cached_property
    def targets(self) -> set[str]:
        """The paths on the host that it writes, or for a reader, reads."""
        if self.family is Family.COMMAND:
            relative = WORD.findall(self.command)[1:] if self.text("chdir") else []
            return paths_in(self.command) | {self.located(path) for path in relative + self.values("creates", "removes")}
        if self.family is Family.FILE:
            return {normal_path(path) for path in self.values(*TARGET_ARGUMENTS)}
        return self.paths

    @cached_property
    def paths(self) -> set[str]:
        """All the paths on the host that it names."""
        ignored = (*TEXT_ARGUMENTS, "src") if self.controller_source else TEXT_ARGUMENTS
        texts = strings([value for key, value in self.args.items() if key not in ignored])
        named = {normal_path(text) for text in texts if text.startswith(("/", "~", "$"))}
        return named | self.targets if self.family in (Family.FILE, Family.COMMAND) else named

    @cached_property
    def subjects(self) -> set[str]:
        """What it works on apart from files, such as service:nginx."""
        if self.family is Family.SERVICE:
            return {service_subject(name) for name in self.values("name", "service", "unit")}
        if self.module in ("user", "group"):
            return {f"account:{name}" for name in self.values("name", "user")}
        if self.module in INSTALLERS:
            return {"package:" + re.split("[=<>]", name)[0] for name in self.values("name", "pkg", "package")}
        return set()

    @cached_property
    def accounts(self) -> set[str]:
        """The users and groups that must exist for it."""
        keys = ("owner", "group", "groups", "user") + (("key",) if self.module == "getent" else ())
        return {f"account:{name}" for name in [*self.values(*keys), self.become_user] if name}


def operation_of(task: Task, become_user: str = "", args: Mapping[str, object] | None = None) -> Operation:
    """Once it has run, a task's arguments also hold Ansible's settings, such as the path of its shell."""
    own = {key: value for key, value in (task.args if args is None else args).items() if not key.startswith("_ansible_")}
    return Operation(module(task).rpartition(".")[2], own, become_user)


def service_subject(unit: str) -> str:
    return "service:" + re.sub(r"@.*|\.service$", "", unit)
