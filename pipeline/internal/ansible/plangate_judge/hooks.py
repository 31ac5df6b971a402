"""Ties the judge into Ansible, which has no interface for changing a result."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ansible.errors import AnsibleError
from ansible.executor.play_iterator import PlayIterator
from ansible.executor.task_executor import TaskExecutor
from ansible.inventory.host import Host
from ansible.playbook.block import Block
from ansible.playbook.task import Task
from ansible.plugins.strategy import StrategyBase

from . import jinja
from .attempt import Attempt, Result
from .conditions import prospect_of
from .flow import Scope
from .ledger import EVERY_HOST, Fork, Ledger
from .outline import Outline
from .patching import wrap
from .visit import Judgement, Visit, places_of
from .written import play_of

ENDINGS = ("end_host", "end_play", "end_batch", "end_role")


class Judge:
    """A fault of its own is reported, which fails the preview, and leaves Ansible's result as it was."""

    def __init__(
        self,
        folder: str,
        tell: Callable[[TaskExecutor, Judgement], None],
        fault: Callable[[Exception], None],
        *,
        check: bool,
    ) -> None:
        self.ledger = Ledger(folder)
        self.outline = Outline()
        self._tell = tell
        self._fault = fault
        self._check = check
        self._visit: Visit | None = None  # a worker has only one
        self._attempt: Attempt | None = None

    def install(self) -> None:
        jinja.warm_up()
        wrap(TaskExecutor, "run", self._run)
        wrap(TaskExecutor, "_execute", self._execute)
        if self._check:
            wrap(StrategyBase, "_execute_meta", self._execute_meta)
            wrap(PlayIterator, "__init__", self._lay_out)
            wrap(PlayIterator, "add_tasks", self._add_tasks)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 (it must never break off a real run)
            self._fault(error)

    def before_fork(self, host: Host, task: Task) -> None:
        self.ledger.catch_up()
        if self._check:
            self.outline.visit(play_of(task), host.get_name(), task)

    def note_change(self, host: Host, task: Task) -> None:
        if self._check and task.notify:
            self.outline.notify(play_of(task), host.get_name(), task)

    def begin(self) -> None:
        """The module is about to be called."""
        if self._attempt:
            self._attempt.begun = True

    def hear(self, answer: Result) -> None:
        if self._visit and self._attempt:
            with self._guarded():
                self._visit.hear(self._attempt, answer)

    def _run(self, run: Callable[[], Result], executor: TaskExecutor) -> Result:
        result = None
        with self._guarded():
            self._visit = Visit(executor, self.ledger, self.outline, check=self._check)
            result = self._visit.pass_over()
        result = result or run()
        if self._visit:
            with self._guarded():
                result = self._visit.finish(result)
                self._tell(executor, self._visit.judgement)
        return result

    def _execute(self, execute: Callable[[], Result], executor: TaskExecutor, *_: object, **__: object) -> Result:
        visit = self._visit
        attempt = None
        if visit:
            with self._guarded():
                self._attempt = attempt = visit.attempt(executor._task)
                if instead := visit.prepare(attempt):
                    return instead
        if not visit or not attempt:
            return execute()
        try:
            result = execute()
        except AnsibleError as error:  # older Ansible raises what newer returns
            with self._guarded():
                result = visit.conclude(attempt, {"failed": True, "msg": str(error)})
                if not result.get("failed"):
                    return result
            raise
        with self._guarded():
            return visit.conclude(attempt, result)
        return result

    def _lay_out(self, initialise: Callable[[], None], iterator: PlayIterator, *_: object, **__: object) -> None:
        initialise()
        self.ledger.batch += 1
        with self._guarded():
            self.outline.add_play(iterator._play, iterator._blocks)

    def _add_tasks(self, add: Callable[[], None], iterator: PlayIterator, host: Host, blocks: list[Block]) -> None:
        add()
        with self._guarded():
            self.outline.add_included(iterator._play, host.get_name(), blocks)

    def _execute_meta(
        self,
        execute: Callable[[], list[Any]],
        strategy: StrategyBase,
        task: Task,
        _: object,
        iterator: PlayIterator,
        target_host: Host,
    ) -> list[Any]:
        """An ending that the real run may not make is not made, so that the tasks behind it can be listed as blind."""
        action = task.args.get("_raw_params")
        if action not in ENDINGS:
            return execute()
        with self._guarded():
            if self._forks_at(task, action, strategy, iterator, target_host):
                return []
        results = execute()
        if action != "end_role" and not results[0].is_skipped():
            hosts = {"end_host": [target_host.get_name()], "end_batch": strategy._hosts_cache}
            self.outline.leave(iterator._play, hosts.get(action, strategy._hosts_cache_all))
        return results

    def _forks_at(self, task: Task, action: str, strategy: StrategyBase, iterator: PlayIterator, host: Host) -> bool:
        self.ledger.catch_up()
        name = host.get_name()
        variables = strategy._variable_manager.get_vars(
            play=iterator._play, host=host, task=task, _hosts=strategy._hosts_cache, _hosts_all=strategy._hosts_cache_all
        )
        scope = Scope(task, name, variables, strategy._loader, self.ledger)
        places = places_of(task)
        around = self.ledger.forks(name, places)
        variable = scope.trace_conditions(task.when).doubt or next((fork.variable for fork in around), "")
        if not variable:
            return False
        ends_here = scope.holds_in_preview(task.when)
        never_there = prospect_of(task.when, scope, ran=False).never
        if never_there and ends_here is False:
            return False
        owner = name if action in ("end_host", "end_role") else EVERY_HOST
        within = places[1] if action == "end_role" else places[0]
        self.ledger.note(Fork(owner, within, variable, closed=ends_here is not False))
        return True
