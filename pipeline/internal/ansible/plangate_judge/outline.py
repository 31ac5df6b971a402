"""The tasks that a preview does not run: handlers, rescues, and all behind a failure."""

from __future__ import annotations

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ansible import context
from ansible.errors import AnsibleError
from ansible.playbook import Playbook
from ansible.playbook.block import Block
from ansible.playbook.play import Play
from ansible.playbook.task import Task
from ansible.template import Templar

from .conditions import rules_out
from .flow import Scope
from .jinja import is_template
from .ledger import EVERY_HOST, Ledger
from .written import INCLUDES, ancestors, is_true, leaves, listed, module, own_check_mode, role_name, source

# No task sets these. A fact is among them once it has been gathered.
GIVEN = re.compile(r"inventory_hostname(_short)?|(ansible_)?(os_family|distribution|system|architecture|pkg_mgr)")

TaskOn = tuple[Task, list[str]]  # with its hosts


def handlers_hearing(notify: object, play: Play, scope: Scope) -> list[Task]:
    """The handlers that these notifications may start, and those that they notify in turn."""
    found: dict[str, Task] = {}
    waiting = _names(notify, scope)
    handlers = (
        [(handler, _names([source(handler).get("name"), handler.listen], scope)) for handler in leaves(play.handlers)]
        if waiting
        else []
    )
    while waiting:
        notification = waiting.pop(0).split(" : ", 1)[-1]  # it may name the role
        for handler, names in handlers:
            heard = any(
                fnmatch.fnmatchcase(a, b) or a == b for name in names for a, b in ((name, notification), (notification, name))
            )
            if heard and handler._uuid not in found:
                found[handler._uuid] = handler
                waiting += _names(handler.notify, scope)
    return list(found.values())


def _names(written: object, scope: Scope) -> list[str]:
    return [str(name) for entry in listed(scope.render(written)) for name in listed(entry)]


def _may_set(task: Task, name: str) -> bool:
    if task.register == name or (module(task) == "set_fact" and any(key == name or is_template(key) for key in task.args)):
        return True
    loads = module(task) in (*INCLUDES, "include_vars")
    return not _is_given(name) and (loads or name.startswith(("ansible_", "getent_")) or name in ("groups", "group_names"))


def _is_given(name: str) -> bool:
    return bool(GIVEN.fullmatch(name))


@dataclass
class _Progress:
    """How far the hosts have come in one play."""

    play: Play
    blocks: list[Block]
    included: dict[str, list[Block]] = field(default_factory=lambda: defaultdict(list))  # by host, innermost first
    visited: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # the hosts, by task id
    left: set[str] = field(default_factory=set)  # the hosts that a meta task took out of the play
    notified: dict[str, list[Task]] = field(default_factory=dict)  # by host: the tasks whose handlers have yet to run

    def tasks(self, hosts: list[str]) -> Iterator[TaskOn]:
        """Each task with the hosts that it is for."""
        hosts = [host for host in hosts if host not in self.left]
        included = [(blocks, [host]) for host, blocks in self.included.items() if host in hosts]
        for blocks, meant in [*included, (self.blocks, hosts)]:
            yield from ((task, meant) for task in leaves(blocks, rescues=False) if module(task) != "meta")


class Outline:
    """Follows the plays as Ansible lays them out, which is after it has applied the tags."""

    def __init__(self) -> None:
        self.play: Play = None  # the running copy, which alone has the handlers of roles
        self._playbooks: list[Playbook] = []
        self._progress: dict[str, _Progress] = {}
        self._rescued: dict[str, Block] = {}  # by task id: the nearest block that has a rescue for it

    def add_playbook(self, playbook: Playbook) -> None:
        self._playbooks.append(playbook)

    def add_play(self, play: Play, blocks: list[Block]) -> None:
        self.play = play
        self._progress.setdefault(play._uuid, _Progress(play, blocks))
        self._index(blocks, None)

    def add_included(self, play: Play, host: str, blocks: list[Block]) -> None:
        self._progress[play._uuid].included[host][:0] = blocks
        self._index(blocks, None)

    def visit(self, play: Play, host: str, task: Task) -> None:
        self._progress[play._uuid].visited[task._uuid].add(host)

    def notify(self, play: Play, host: str, task: Task) -> None:
        self._progress[play._uuid].notified.setdefault(host, []).append(task)

    def leave(self, play: Play, hosts: Iterable[str]) -> None:
        self._progress[play._uuid].left.update(hosts)

    def _index(self, nodes: Iterable[Block | Task], rescuer: Block | None) -> None:
        for node in nodes:
            if isinstance(node, Block):
                self._index(listed(node.block), node if node.rescue else rescuer)
                self._index(listed(node.rescue) + listed(node.always), rescuer)
            elif rescuer:
                self._rescued[node._uuid] = rescuer

    def is_settled(self, host: str, now: Task, later: Task, name: str) -> bool:
        """Whether a later task of the running play will see the value that a variable has now."""
        same_role = role_name(now) == role_name(later)
        if name in now.get_vars() or not (same_role or _is_given(name)):
            return False
        progress = self._progress[self.play._uuid]
        tasks = leaves([*progress.included[host], *progress.blocks, *self.play.handlers])
        ahead = (task for task in tasks if host not in progress.visited[task._uuid])
        return not any(_may_set(task, name) for task in ahead)

    def other_way(self, task: Task, *, failed: bool) -> list[Task]:
        """What the real run does if the task ends the other way: the rest of its block, or the block's rescue."""
        inside = next((node for node in (task, *ancestors(task)) if node._uuid in self._rescued), None)
        if inside is None:
            return []
        block = self._rescued[inside._uuid]
        if not failed:
            return list(leaves(block.rescue))
        tasks = list(leaves(block.block))
        return tasks[[other._uuid for other in tasks].index(inside._uuid) + 1 :]

    def unreached(self, ledger: Ledger) -> Iterator[tuple[Play, list[TaskOn]]]:
        """By play, each task that the real run may come to on hosts where the preview did not, with those hosts."""
        started = not context.CLIARGS.get("start_at_task")
        for play in self._plays():
            progress = self._progress.get(play._uuid) or _not_started(play)
            missed = []
            for task, hosts in progress.tasks(_hosts_of(play)):
                visitors = progress.visited[task._uuid]
                started = started or bool(visitors and module(task) != "gather_facts")
                hosts_missed = [host for host in hosts if host not in visitors]
                if started and hosts_missed and not (task.run_once and visitors) and not is_true(own_check_mode(task)):
                    missed.append((task, hosts_missed))
            if missed or progress.notified:
                meant_for = _MeantFor(play, ledger)
                missed = meant_for.narrow(missed)
                yield play, missed + meant_for.narrow(_handlers_left(progress, missed, ledger))

    def _plays(self) -> Iterator[Play]:
        for playbook in self._playbooks:
            yield from playbook.get_plays()
        # Ansible reads a later playbook only in its turn.
        for play in self._playbooks[0].get_plays()[:1] if self._playbooks else []:
            for path in listed(context.CLIARGS.get("args"))[len(self._playbooks) :]:
                try:
                    yield from Playbook.load(path, variable_manager=play._variable_manager, loader=play._loader).get_plays()
                except AnsibleError:
                    return  # nor will the real run get any further


class _MeantFor:
    """Tells which hosts of a play a task is not for, by their name or their system."""

    def __init__(self, play: Play, ledger: Ledger) -> None:
        self._play = play
        self._ledger = ledger
        self._variables: dict[str, Any] = {}
        self._ruled_out: dict[tuple[str, str], bool] = {}  # by host and condition, which many tasks share

    def narrow(self, tasks: list[TaskOn]) -> list[TaskOn]:
        narrowed = ((task, [host for host in hosts if not self._rules_out(task, host)]) for task, hosts in tasks)
        return [(task, hosts) for task, hosts in narrowed if hosts]

    def _rules_out(self, task: Task, host: str) -> bool:
        key = (host, str(task.when))
        if task.when and key not in self._ruled_out:
            scope = Scope(task, host, self._variables_on(host), self._play._loader, self._ledger)
            self._ruled_out[key] = rules_out(task.when, scope, lambda name: _is_given(name) and _knows(scope, name))
        return self._ruled_out.get(key, False)

    def _variables_on(self, host: str) -> Any:
        if host not in self._variables:
            manager = self._play._variable_manager
            self._variables[host] = manager.get_vars(play=self._play, host=manager._inventory.get_host(host))
        return self._variables[host]


def _knows(scope: Scope, name: str) -> bool:
    return name in scope.variables or name.removeprefix("ansible_") in scope.variables.get("ansible_facts", ())


def _handlers_left(progress: _Progress, missed: list[TaskOn], ledger: Ledger) -> list[TaskOn]:
    """A host that fails does not run the handlers that were notified before."""
    notified = [(task, [host]) for host, tasks in progress.notified.items() for task in tasks]
    play = progress.play
    variables = _variables_of(play)
    left: dict[str, TaskOn] = {}
    for task, hosts in notified + missed:
        for handler in handlers_hearing(task.notify, play, Scope(task, EVERY_HOST, variables, play._loader, ledger)):
            if waiting := [host for host in hosts if host not in progress.visited[handler._uuid]]:
                left.setdefault(handler._uuid, (handler, []))[1].extend(waiting)
    return list(left.values())


def _variables_of(play: Play) -> Any:
    return play._variable_manager.get_vars(play=play)


def _not_started(play: Play) -> _Progress:
    copy = play.copy()
    copy.handlers = copy.compile_roles_handlers() + copy.handlers
    return _Progress(copy, _laid_out(play))


def _laid_out(play: Play) -> list[Block]:
    variables = _variables_of(play)
    return [block.filter_tagged_tasks(variables) for block in play.compile()]


def _hosts_of(play: Play, *, ignore_limits: bool = False) -> list[str]:
    try:
        pattern = Templar(loader=play._loader, variables=_variables_of(play)).template(play.hosts)
        hosts = play._variable_manager._inventory.get_hosts(pattern, ignore_limits=ignore_limits, ignore_restrictions=True)
    except AnsibleError:
        return []  # its hosts come from a play that did not finish
    return [host.get_name() for host in hosts]


def is_excluded(play: Play) -> bool:
    """For a play that matched no host: whether the run's own --limit or tags leave it out."""
    tasks = (task for task in leaves(_laid_out(play)) if module(task) != "meta")
    return not any(tasks) or bool(_hosts_of(play, ignore_limits=True))


def is_narrowed() -> bool:
    """Whether the run's own arguments leave out hosts or tasks."""
    arguments = context.CLIARGS
    tags = set(listed(arguments.get("tags"))) - {"all"}
    return bool(tags or arguments.get("skip_tags") or arguments.get("subset") or arguments.get("start_at_task"))
