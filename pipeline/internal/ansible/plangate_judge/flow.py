"""Follows a value back through variables, templates and files, to all that it is made from."""

from __future__ import annotations

import glob
import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ansible import template
from ansible.errors import AnsibleError
from ansible.playbook.task import Task
from jinja2 import nodes

from . import jinja
from .jinja import Use
from .ledger import CONTROLLER, Ledger
from .operation import SOURCE_FOLDERS, Operation, is_unknown, paths_in
from .written import digest, includes_around, listed, loop_variable, strings

CHECK_MODE = "ansible_check_mode"
# These differ from one workspace or run to the next, and nobody edits them.
CIRCUMSTANCES = ("playbook_dir", "role_path", "role_uuid", "inventory_dir", "inventory_file", "omit", "play_hosts")
SAMPLE_BYTES = 1 << 20

# Since 2.19 Ansible renders only the texts that it has marked as the author's.
_trusted = getattr(template, "trust_as_template", str)


def as_authored(value: object) -> Any:
    """Marks the texts of a task that was read from its file, and not by Ansible."""
    if isinstance(value, Mapping):
        return {key: as_authored(part) for key, part in value.items()}
    if isinstance(value, list):
        return [as_authored(part) for part in value]
    return _trusted(value) if isinstance(value, str) else value


@dataclass
class Value:
    """A variable's value as written. It may be a long list, which every item of a loop asks about."""

    written: object

    @cached_property
    def templates(self) -> list[str]:
        return [text for text in strings(self.written) if jinja.is_template(text)]

    @cached_property
    def digest(self) -> str:
        return digest(self.written)


@dataclass
class Trace:
    """What some values are made from."""

    unsure: list[str] = field(default_factory=list)  # the variables and files that check mode did not really produce
    may_act: bool = False  # rendering it may have side effects
    secret: bool = False
    values: dict[Use, Value] = field(default_factory=dict)
    files: set[str] = field(default_factory=set)
    seen: set[Use] = field(default_factory=set)

    @property
    def doubt(self) -> str:
        return next(iter(self.unsure), "")

    def digest(self) -> str:
        values = {".".join((use.name, *use.path)): value.digest for use, value in self.values.items()}
        return digest(values, sorted(_content_digest(path) for path in self.files))


def _content_digest(path: str) -> str:
    """A large file counts by its size and its two ends, since it is read again for each host."""
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        start = file.read(SAMPLE_BYTES)
        file.seek(max(size - SAMPLE_BYTES, len(start)))
        return f"{size} {hashlib.sha256(start + file.read()).hexdigest()}"


def _as_question(condition: object) -> str:
    return _trusted(f"{{% if {condition} %}}yes{{% else %}}no{{% endif %}}")


class Scope:
    """The variables and files that one task sees on one host."""

    def __init__(self, task: Task, host: str, variables: Mapping[str, Any], loader: Any, ledger: Ledger) -> None:
        self.variables = variables
        self.loader = loader
        self._host = host
        self._ledger = ledger
        self._folders = [*task.get_search_path(), loader.get_basedir()]
        # A loop's variable stands for the loop, whose items may differ every time.
        around = [*reversed(includes_around(task)), task]
        self._loops: dict[str, list[object]] = {}
        for looping in around:
            if looping.loop is not None:
                self._loops.setdefault(loop_variable(looping), []).append(looping.loop)
        self._values: dict[Use, Value] = {}
        self._own_result = task.register

    def trace(self, value: object, into: Trace | None = None) -> Trace:
        trace = into or Trace()
        for text in strings(value):
            if jinja.is_template(text):
                self._follow(jinja.read(text), trace)
        return trace

    def trace_conditions(self, conditions: object, into: Trace | None = None) -> Trace:
        return self.trace([jinja.as_template(condition) for condition in listed(conditions)], into)

    def trace_verdicts(self, conditions: object, into: Trace | None = None) -> Trace:
        """For changed_when, failed_when and until, in which the registered name is the task's own result."""
        trace = into or Trace()
        for condition in listed(conditions):
            uses = jinja.read(jinja.as_template(condition)).uses
            trace.seen |= {use for use in uses if use.name == self._own_result}
        return self.trace_conditions(conditions, trace)

    def trace_loop(self, loop: object, lookup: object, into: Trace | None = None) -> Trace:
        """The lookup is that of `with_fileglob` and the like, whose terms name files of the controller's."""
        trace = self.trace(loop, into)
        plugin = str(lookup).rpartition(".")[2]
        if plugin in jinja.COMMAND_LOOKUPS:
            for command in strings(self.render(loop)):
                self._trace_command(command, trace)
        elif plugin == "first_found":
            for term in listed(self.render(loop)):
                for name in strings(term.get("files") if isinstance(term, Mapping) else term):
                    self._trace_path(name, "files", trace)
        elif plugin in jinja.FILE_LOOKUPS:
            for name in strings(self.render(loop)):
                self.trace_file(name, "files", trace)
        return trace

    def _trace_command(self, command: str, trace: Trace) -> None:
        for path in paths_in(command):
            self._trace_path(path, "", trace)

    def trace_source(self, operation: Operation, trace: Trace) -> Trace:
        """Takes in the template, script or other file of the controller's that a module reads."""
        if name := operation.controller_source:
            usual = not any(key.endswith("_string") for key in operation.args)  # or it has delimiters of its own
            self.trace_file(name, SOURCE_FOLDERS[operation.module], trace, rendered=operation.module == "template", parse=usual)
        return trace

    def files_in_command(self, operation: Operation) -> set[str]:
        """For a command on the controller: the files that it names by their place from the playbook or the role."""
        start = os.path.join(self.loader.get_basedir(), operation.text("chdir"))
        paths = (os.path.join(start, word) for word in operation.words)
        ours = (path for path in paths if path.startswith(tuple(self._folders)))
        return {os.path.normpath(path) for path in ours if os.path.isfile(path) and os.access(path, os.R_OK)}

    def trace_file(self, name: str, folder: str, trace: Trace, *, rendered: bool = False, parse: bool = True) -> None:
        """Takes in a file of the controller's, or a whole folder. The name may have wildcards."""
        self._trace_path(name, folder, trace)
        for path in self.find(name, folder):
            if path not in trace.files:
                trace.files.add(path)
                if rendered:
                    self._follow(self._read_template(path, parse=parse), trace, os.path.dirname(path))

    def _read_template(self, path: str, *, parse: bool) -> jinja.Reading:
        try:
            with open(self.loader.get_real_file(path), encoding="utf-8", errors="replace") as file:  # decrypted, if need be
                text = file.read()
        except AnsibleError:
            return jinja.Reading()  # it has another password, which the task will report if it runs
        own_delimiters = text.startswith("#jinja2:") and "_string" in text.partition("\n")[0]
        return jinja.read(text) if parse and not own_delimiters else jinja.read_words(text)

    def _trace_path(self, name: str, folder: str, trace: Trace) -> None:
        if not is_unknown(name) and self._ledger.pending(CONTROLLER).touching(self._places(name, folder)):
            trace.unsure.append("a file of the controller's")

    def _places(self, name: str, folder: str) -> list[str]:
        name = os.path.expanduser(name)
        places = (os.path.join(base, within, name) for base in self._folders for within in (folder, ""))
        return list(dict.fromkeys(map(os.path.normpath, places)))

    def find(self, name: str, folder: str) -> list[str]:
        """The files that a name may stand for, where Ansible would look first."""
        if is_unknown(name) or name.startswith("*/"):
            return []
        for place in self._places(name, folder):
            matches = sorted(glob.glob(glob.escape(place).replace("[*]", "*")))
            below = [os.path.join(top, file) for top, _, files in os.walk(place) for file in files]
            if found := [path for path in matches + below if os.path.isfile(path) and os.access(path, os.R_OK)]:
                return found
        return []

    def _follow(self, reading: jinja.Reading, trace: Trace, beside: str = "templates") -> None:
        trace.may_act |= reading.may_act
        for use in reading.uses:
            for meant in self._meanings(use, reading):
                if meant not in trace.seen:
                    trace.seen.add(meant)
                    self._follow_use(meant, trace)
        for node in reading.tested:
            self._trace_path(self._spell(node), "", trace)
        for node in reading.commands:
            self._trace_command(self._spell(node), trace)
        for node in reading.files:
            self.trace_file(self._spell(node), "files", trace)
        for node in reading.templates:
            for folder in dict.fromkeys((beside, "templates")):
                self.trace_file(self._spell(node), folder, trace, rendered=True)

    def _meanings(self, use: Use, reading: jinja.Reading) -> list[Use]:
        """The variables that a use may come to, under their other names too."""
        if use.name == "ansible_facts" and use.path:
            return [Use(prefix + use.path[0], use.path[1:]) for prefix in ("", "ansible_")]
        if use.indirect and (use.name.startswith("_") or use.name.endswith("_")):
            return [use, *(Use(name, indirect=True) for name in self._ledger.names() if use.name in name)]
        value = self.variables.get(use.name) if reading.indirect else None
        return [use, Use(value, indirect=True)] if isinstance(value, str) and value.isidentifier() else [use]

    def _follow_use(self, use: Use, trace: Trace) -> None:
        if use.name == CHECK_MODE:
            trace.unsure.append(CHECK_MODE)
            return
        if use.name in self._loops:
            loops = self._values.setdefault(Use(use.name), Value(self._loops[use.name]))
            trace.values[Use(use.name)] = loops
            self.trace(loops.templates, trace)
            return
        if self._may_be_unloaded(use):
            trace.unsure.append(use.name)
        own = self._ledger.origin(use.name, self._host)
        origins = self._ledger.origins_anywhere(use.name) if use.indirect else [own] if own else []
        for origin in origins:
            trace.secret |= origin.secret
            if origin.doubts(next(iter(use.path), "")):
                trace.unsure.append(use.name)
        if own and own.inputs:
            trace.values[use] = Value(own.inputs)
        elif use.name in self.variables and use.name not in self.variables.get("ansible_facts", ()):
            value = self._values.setdefault(use, Value(self._written_value(use)))
            if use.name not in CIRCUMSTANCES and not use.name.startswith("ansible_"):
                trace.values[use] = value
            self.trace(value.templates, trace)

    def _may_be_unloaded(self, use: Use) -> bool:
        undefined = not use.indirect and use.name not in self.variables and use.name not in jinja.BUILT_IN_NAMES
        return undefined and self._ledger.lacks_variables(self._host)

    def _written_value(self, use: Use) -> object:
        value = self.variables[use.name]
        for key in use.path:
            if not isinstance(value, Mapping) or key not in value:
                break
            value = value[key]
        return value

    def _spell(self, node: nodes.Node) -> str:
        """The name of a file, as far as constants and variables give it."""
        if isinstance(node, nodes.Const):
            return str(self.render(_trusted(str(node.value))))
        if isinstance(node, (nodes.Concat, nodes.Add)):
            return "".join(self._spell(part) for part in node.iter_child_nodes())
        use = jinja.use_of(node)
        written = self._written_value(use) if use and use.name in self.variables else None
        return str(self.render(written)) if isinstance(written, str) else "*"

    def render(self, value: object) -> Any:
        """Renders what can be without side effects, with an asterisk for the rest and for what is unsure."""
        if isinstance(value, Mapping):
            return {key: self.render(part) for key, part in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.render(part) for part in value]
        if not isinstance(value, str) or not jinja.is_template(value):
            return value
        whole = self._evaluate(value)
        if whole is not None:
            return whole
        if "{%" in value:
            return "*"
        return jinja.EXPRESSION.sub(lambda found: str(self._evaluate(_trusted(found[0])) or "*"), value)

    def holds(self, condition: object) -> bool | None:
        """What a condition will come to in the real run, or None if that cannot be told."""
        if jinja.is_template(str(condition)):
            return None
        answer = self._evaluate(_as_question(condition))
        return None if answer is None else answer == "yes"

    def holds_in_preview(self, conditions: object) -> bool | None:
        test = " and ".join(f"({condition})" for condition in listed(conditions)) or "true"
        answer = self._template(_as_question(test), self.variables)
        return None if answer is None else answer == "yes"

    def _evaluate(self, text: str) -> Any:
        trace = self.trace(text)
        if trace.may_act or set(trace.unsure) - {CHECK_MODE}:
            return None
        return self._template(text, {**self.variables, CHECK_MODE: False})

    def _template(self, text: str, variables: Mapping[str, Any]) -> Any:
        try:
            return template.Templar(loader=self.loader, variables=variables).template(text)
        except Exception:  # noqa: BLE001 (a filter may raise anything, and the task itself will report it)
            return None
