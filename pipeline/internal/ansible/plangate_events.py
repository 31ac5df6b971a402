"""Records a run of ansible-playbook for plangate, one JSON object to a line (see events.go).

Only what is named here leaves Ansible. Rendered names, arguments, loop items and command lines
hold secrets even under no_log, so only plangate_judge reads them, and of an item it tells only the name.
The vault's values do leave, so that they can be masked: the file is private, and they are in it before
any record that could hold one.
"""

from __future__ import annotations

import atexit
import functools
import json
import os
import signal
import sys
import traceback
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from ansible import context
from ansible.executor.task_executor import TaskExecutor
from ansible.inventory.host import Host
from ansible.playbook import Playbook
from ansible.playbook.play import Play
from ansible.playbook.task import Task
from ansible.plugins.callback import CallbackBase

sys.path.append(os.path.join(os.path.dirname(os.path.abspath(__file__)), "judge.zip"))

from plangate_judge.attempt import Result
from plangate_judge.description import describe_play, describe_task
from plangate_judge.hooks import Judge
from plangate_judge.modules import Listener, is_routine, may_write, proves_a_change
from plangate_judge.outline import is_excluded, is_narrowed
from plangate_judge.output import diff_of, error_of
from plangate_judge.settings import keep_local_modules_in, poll_less
from plangate_judge.vault import secrets_of
from plangate_judge.visit import Judgement
from plangate_judge.written import digest, leaves, module


def guarded(method: Callable[..., None]) -> Callable[..., None]:
    """Ansible turns a callback's exception into a warning and exits 0, which would pass for a clean run."""

    @functools.wraps(method)
    def guard(self: CallbackModule, *args: object, **kwargs: object) -> None:
        try:
            method(self, *args, **kwargs)
        except Exception as error:  # noqa: BLE001 (the record of it fails the run)
            self._emit("fault", error=f"{type(error).__name__} in {method.__name__}")

    return guard


def real_delegate(task: Task) -> str:
    return str(task.delegate_to or "") if task.check_mode is False else ""


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "plangate_events"
    CALLBACK_NEEDS_ENABLED = False  # enabling it by name would replace the user's own list

    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__(*args, **kwargs)
        # Removed, so that an ansible-playbook started by a task does not write here too.
        path = os.environ.pop("PLANGATE_EVENTS", "")
        self.disabled = not path
        if self.disabled:
            return
        self._events = open(path, "ab", buffering=0)  # noqa: SIM115 (open until Ansible ends)
        self._check = bool(context.CLIARGS.get("check"))
        self._diffs = os.environ.get("PLANGATE_DIFFS") == "true"
        self._vault_root = os.environ.get("PLANGATE_VAULT_ROOT")
        self._vault_told = False
        self._loader: Any = None
        self._described: set[str] = set()
        self._play: Play | None = None
        self._interrupted = False

        self._remember_interrupts()
        poll_less()
        if folder := os.environ.get("PLANGATE_LOCAL_TEMP"):
            keep_local_modules_in(folder)
        self._judge = Judge(os.path.dirname(path), self._judged, self._judge_failed, check=self._check)
        Listener(on_call=self._begun, on_answer=self._judge.hear, on_denial=self._concealed).install()
        self._judge.install()
        self._emit("start", check=self._check, narrowed=is_narrowed())
        atexit.register(self._broke_off)

    def _remember_interrupts(self) -> None:
        """Python drops a KeyboardInterrupt that is raised in a fork hook or a finalizer, and the run would go on."""
        handler = signal.getsignal(signal.SIGINT)
        if not callable(handler):
            return

        def remember(number: int, frame: Any) -> None:
            self._interrupted = True
            handler(number, frame)

        signal.signal(signal.SIGINT, remember)

    def _emit(self, kind: str, **fields: object) -> None:
        self._events.write(json.dumps({**fields, "kind": kind}).encode() + b"\n")

    def _describe(self, task: Task) -> dict[str, object]:
        return describe_task(task, self._loader)

    def _introduce(self, task: Task) -> None:
        if task._uuid not in self._described:
            self._described.add(task._uuid)
            self._emit("task", task=self._describe(task))

    def _end_play(self) -> None:
        # Only now, as include_role adds handlers while the play runs.
        if self._play is not None:
            self._emit("handlers", handlers=[self._describe(handler) for handler in leaves(self._play.handlers)])
        self._play = None

    def _record(self, kind: str, status: str, result: Any, *, ignored: bool = False) -> None:
        task = result._task
        data = result._result
        if module(task) == "meta":
            return
        self._introduce(task)
        hidden = bool(task.no_log or data.get("_ansible_no_log") or "censored" in data)
        quotable = self._vault_told and not hidden
        self._emit(
            kind,
            task_id=task._uuid,
            host=result._host.get_name(),
            status=status,
            changed=bool(data.get("changed")),
            ignored=ignored,
            hidden=hidden,
            real=task.check_mode is False,
            delegate=real_delegate(task),
            answered="rc" in data or str(data.get("msg")).startswith("remote module"),
            error=error_of(data) if quotable and status in ("failed", "unreachable") else "",
            diff=diff_of(data) if quotable and self._diffs and task.diff else "",
        )

    def _tell_unreached(self) -> None:
        if not self._check:
            return
        for play, unreached in self._judge.outline.unreached(self._judge.ledger):
            unseen = [{"task": self._describe(task), "hosts": hosts} for task, hosts in unreached]
            self._emit("unreached", task=describe_play(play, self._loader), unseen=unseen)

    @guarded
    def _broke_off(self) -> None:
        """Ansible was interrupted or gave up, and made no recap."""
        if self._play is not None:
            self._end_play()
            self._tell_unreached()

    # These run in a worker. The file is open for appending, and a worker writes before it sends its result.

    def _emit_from(self, executor: TaskExecutor, kind: str, **fields: object) -> None:
        self._emit(kind, task_id=executor._task._uuid, host=executor._host.get_name(), **fields)

    @guarded
    def _begun(self, executor: TaskExecutor) -> None:
        """A task that is interrupted leaves no other record."""
        self._judge.begin()
        if self._check and may_write(executor._task):
            self._emit_from(executor, "begun", delegate=real_delegate(executor._task))

    @guarded
    def _concealed(self, executor: TaskExecutor, item: int, result: Result) -> None:
        task = executor._task
        if proves_a_change(task):
            self._emit_from(executor, "concealed", item=item, concealed="routine" if is_routine(task, result) else "change")

    def _judged(self, executor: TaskExecutor, judgement: Judgement) -> None:
        self._emit_from(
            executor,
            "judged",
            verdicts=[asdict(verdict) for verdict in judgement.verdicts],
            inputs=digest(sorted(set(judgement.inputs))) if judgement.inputs else "",
            unseen=[
                {"task": self._describe(unseen.task), "doubt": asdict(unseen.doubt), "inputs": unseen.inputs}
                for unseen in judgement.unseen.values()
            ],
        )

    def _judge_failed(self, error: Exception) -> None:
        where = traceback.extract_tb(error.__traceback__)[-1]
        self._emit("fault", error=f"{type(error).__name__} in {where.name}")

    # Ansible calls the rest.

    @guarded
    def v2_playbook_on_start(self, playbook: Playbook) -> None:
        self._judge.outline.add_playbook(playbook)
        self._loader = playbook._loader
        if self._vault_root:
            for value in secrets_of(playbook, self._vault_root):
                self._emit("secret", secret=value)
        self._vault_told = True

    @guarded
    def v2_playbook_on_play_start(self, play: Play) -> None:
        self._end_play()
        self._play = play
        self._emit("play", task=describe_play(play, self._loader))

    @guarded
    def v2_playbook_on_no_hosts_matched(self) -> None:
        self._emit("no_hosts", excluded=is_excluded(self._play))

    @guarded
    def v2_runner_on_start(self, host: Host, task: Task) -> None:
        if self._interrupted:
            raise KeyboardInterrupt
        self._introduce(task)
        self._judge.before_fork(host, task)

    @guarded
    def v2_runner_on_ok(self, result: Any) -> None:
        self._record("result", "ok", result)
        if result._result.get("changed"):
            self._judge.note_change(result._host, result._task)

    @guarded
    def v2_runner_on_skipped(self, result: Any) -> None:
        self._record("result", "skipped", result)

    @guarded
    def v2_runner_on_failed(self, result: Any, ignore_errors: object = False) -> None:
        self._record("result", "failed", result, ignored=bool(ignore_errors))

    @guarded
    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._record("result", "unreachable", result)

    @guarded
    def v2_runner_item_on_ok(self, result: Any) -> None:
        self._record("item", "ok", result)

    @guarded
    def v2_runner_item_on_skipped(self, result: Any) -> None:
        self._record("item", "skipped", result)

    @guarded
    def v2_runner_item_on_failed(self, result: Any) -> None:
        self._record("item", "unreachable" if result._result.get("unreachable") else "failed", result)

    @guarded
    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._end_play()
        if any(stats.failures.values()) or any(stats.dark.values()):
            self._tell_unreached()
        self._emit("end", recap={host: stats.summarize(host) for host in stats.processed})
