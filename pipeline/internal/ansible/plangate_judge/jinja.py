"""What a piece of Jinja reads, found without running it."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, field

import jinja2
from jinja2 import nodes

EXPRESSION = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
IDENTIFIER = re.compile(r"[^\W\d]\w*")
# The tests that ask how a task ended, and not what it returned.
STATUS_TESTS = re.compile(r"changed?|failed|failure|succe(eded|ss|ssful)|skip(ped)?|(un)?defined|(un)?reachable")
FILE_TESTS = ("exists", "file", "directory", "link")
LOOKUP_FUNCTIONS = ("lookup", "query", "q")
FILE_LOOKUPS = ("file", "template", "fileglob", "first_found", "ini", "csvfile", "unvault")
COMMAND_LOOKUPS = ("pipe", "lines")
# The names that Jinja and Ansible give, and that are among no task's variables.
BUILT_IN_NAMES = (*jinja2.defaults.DEFAULT_NAMESPACE, *LOOKUP_FUNCTIONS, "loop", "now", "omit", "undef")
# These can be run a second time, since they only read what is at hand.
HARMLESS_LOOKUPS = (*FILE_LOOKUPS, "env", "vars", "varnames", "items", "dict", "list", "nested", "subelements")

_environment = jinja2.Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])


@dataclass(frozen=True)
class Use:
    """A variable, and the attributes by which it is read."""

    name: str
    path: tuple[str, ...] = ()
    indirect: bool = False  # it may be a variable of any host, or only a part of a name


@dataclass
class Reading:
    uses: list[Use] = field(default_factory=list)
    files: list[nodes.Node] = field(default_factory=list)  # the expressions that name them
    templates: list[nodes.Node] = field(default_factory=list)
    tested: list[nodes.Node] = field(default_factory=list)  # paths of the controller's, as in `path is exists`
    commands: list[nodes.Node] = field(default_factory=list)  # which lookups run on the controller
    indirect: bool = False  # it takes variables by name
    may_act: bool = False  # it has a lookup that could do anything


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text


def as_template(condition: object) -> str:
    text = str(condition)
    return text if text.lstrip().startswith("{{") else "{{ " + text + " }}"


def warm_up() -> None:
    """Builds the lexer once, so that each forked worker need not."""
    read("{{ a }}")


@functools.cache
def read(text: str) -> Reading:
    try:
        tree = _environment.parse(text)
    except jinja2.TemplateSyntaxError:
        return read_words(text)
    reading = Reading()
    _visit(tree, reading)
    if reading.indirect:
        names = [node.attr for node in tree.find_all(nodes.Getattr)]
        names += [node.value for node in tree.find_all(nodes.Const) if isinstance(node.value, str)]
        reading.uses += [Use(name, indirect=True) for name in names]
    return reading


def read_words(text: str) -> Reading:
    """For what cannot be parsed, any word may be a variable."""
    return Reading(uses=[Use(word) for word in dict.fromkeys(IDENTIFIER.findall(text))], may_act=True)


def use_of(node: nodes.Node) -> Use | None:
    """The use that a node is, if it is a variable with nothing but constant attributes."""
    if isinstance(node, nodes.Name):
        return Use(node.name)
    if isinstance(node, nodes.Getattr):
        owner, key = node.node, node.attr
    elif isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const):
        owner, key = node.node, node.arg.value
    else:
        return None
    use = use_of(owner)
    return use and Use(use.name, (*use.path, str(key)))


def _visit(node: nodes.Node, reading: Reading) -> None:
    use = use_of(node)
    if isinstance(node, nodes.Test) and isinstance(node.node, nodes.Name) and STATUS_TESTS.fullmatch(node.name):
        use = Use(node.node.name, ("changed",))
    if use and use.name in ("hostvars", "vars"):
        reading.indirect = True
    elif use:
        reading.uses.append(use)
    elif isinstance(node, nodes.Const) and isinstance(node.value, str) and is_template(node.value):
        _visit_quoted(node.value, reading)
    else:
        if isinstance(node, nodes.Call):
            _visit_call(node, reading)
        elif isinstance(node, nodes.Test) and node.name in FILE_TESTS:
            reading.tested.append(node.node)
        elif isinstance(node, (nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)):
            reading.templates.append(node.template)
        for child in node.iter_child_nodes():
            _visit(child, reading)


def _visit_quoted(text: str, reading: Reading) -> None:
    """Ansible renders a template within a string, as in lookup('file', '{{ name }}')."""
    inner = read(text)
    reading.uses += inner.uses
    reading.may_act |= inner.may_act


def _visit_call(call: nodes.Call, reading: Reading) -> None:
    first = call.args[0].value if call.args and isinstance(call.args[0], nodes.Const) else None
    callee = use_of(call.node)
    if callee and callee.path == ("get",) and first:
        reading.uses.append(Use(callee.name, (str(first),)))
    if not callee or callee.name not in LOOKUP_FUNCTIONS:
        return
    plugin = str(first).removeprefix("ansible.builtin.")
    reading.may_act |= plugin not in HARMLESS_LOOKUPS
    reading.indirect |= plugin in ("vars", "varnames")
    if plugin == "template":
        reading.templates += call.args[1:]
    elif plugin in FILE_LOOKUPS:
        reading.files += call.args[1:]
    elif plugin in COMMAND_LOOKUPS:
        reading.commands += call.args[1:]


def conjuncts(condition: str) -> list[str]:
    """Splits `a and b` into the conditions that must all hold."""
    parts = [""]
    depth = 0
    try:
        tokens = list(_environment.lex("{{ " + condition + " }}"))[1:-1]
    except jinja2.TemplateSyntaxError:
        return [condition]
    for _, kind, text in tokens:
        if kind == "operator":
            depth += (text in "([{") - (text in ")]}")
        word = text if kind == "name" and depth == 0 else ""
        if word in ("or", "if"):
            return [condition]
        if word == "and":
            parts.append("")
        else:
            parts[-1] += text
    return [part.strip() for part in parts]
