"""What a module itself answers. changed_when overwrites that in a worker, before any callback sees it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ansible.executor.task_executor import TaskExecutor
from ansible.playbook.task import Task

from .attempt import Result
from .operation import Family, operation_of
from .patching import wrap
from .written import denies_changes

INDEX_OPTIONS = re.compile(r"update[_-]cache.*|cache_valid_time|force_apt_get|lock_timeout")


def proves_a_change(task: Task) -> bool:
    """Whether the module's own `changed` means that the host is, or would be, different."""
    operation = operation_of(task)
    if operation.family is Family.COMMAND:  # it reports a change whenever it runs
        return bool(task.check_mode or operation.text("creates", "removes"))
    only_refreshes = operation.args and all(INDEX_OPTIONS.fullmatch(key) for key in operation.args)
    return not only_refreshes


def may_write(task: Task) -> bool:
    """Whether the task is about to run for real, and could come to count as a change."""
    if task.check_mode or operation_of(task).reads:
        return False
    return proves_a_change(task) or not denies_changes(task)


def is_routine(task: Task, result: Result) -> bool:
    """Whether the task would change the host again however often it ran. Only a file that exists has a size."""
    state = task.args.get("state")
    return state in ("restarted", "reloaded") or (state == "touch" and "size" in result)


@dataclass
class Listener:
    """Each worker has a copy of its own, for its one task."""

    on_call: Callable[[TaskExecutor], None]
    on_answer: Callable[[Result], None]
    on_denial: Callable[[TaskExecutor, int, Result], None]  # of a change, with the number of the loop's item

    _item: int = -1
    _changes: list[bool] = field(default_factory=list)  # one for each try, under `until`

    def install(self) -> None:
        wrap(TaskExecutor, "_execute", self._execute)
        wrap(TaskExecutor, "_get_action_handler_with_module_context", self._find_action)
        wrap(TaskExecutor, "_poll_async_result", self._poll)

    def _execute(self, execute: Callable[[], Result], executor: TaskExecutor, *_: object, **__: object) -> Result:
        self._item += 1
        self._changes = []
        result = execute()
        if any(self._changes) and not result.get("changed") and not result.get("skipped"):
            self.on_denial(executor, self._item, result)
        return result

    def _find_action(self, find: Callable[[], Any], executor: TaskExecutor, *_: object, **__: object) -> Any:
        def call(run: Callable[[], Result], *_: object, **__: object) -> Result:
            self.on_call(executor)
            return self._hear(run())

        action, module_context = find()
        wrap(action, "run", call)
        return action, module_context

    def _poll(self, poll: Callable[[], Result], *_: object, **__: object) -> Result:
        self._changes.pop()  # starting the job had counted as one
        return self._hear(poll())

    def _hear(self, answer: Result) -> Result:
        self.on_answer(answer)
        self._changes.append(bool(answer.get("changed")))
        return answer
