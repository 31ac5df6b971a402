"""Judges one execution of a task: the task itself, or one item of its loop."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ansible.playbook.task import Task

from . import failures
from .conditions import Prospect, prospect_of, skip_prospect
from .effects import Effect, Odds, Pending, upgrades
from .flow import Scope, Trace
from .ledger import Fork, Ledger
from .operation import GUARDS, SOURCE_ARGUMENTS, TARGET_ARGUMENTS, WAITS, Family, Operation, operation_of
from .verdict import Doubt, Reason, Verdict
from .written import INCLUDES, denies_changes, includes_around, is_true, listed, module, own_check_mode

Result = dict[str, Any]

NOTHING_TO_DO = re.compile(r"^skipped, since |, matching (creates|removes) option$|^Would not run|^Did not run")
FACT_GATHERERS = ("gather_facts", "setup")


def only_reads(task: Task, operation: Operation) -> bool:
    """A request that is repeated until it is answered is a wait."""
    polls = operation.module == "uri" and task.until and operation.text("method").upper() in ("", "GET", "HEAD")
    return operation.reads or bool(polls and "dest" not in operation.args)


def _depends(variable: str) -> Doubt | None:
    return Doubt(Reason.DEPENDS, variable) if variable else None


def _blame(reason: Reason, effect: Effect | None) -> Doubt | None:
    return Doubt(reason, effect.task) if effect else None


class Attempt:
    """It is made before Ansible renders the task in place, and keeps what it needs of the task as written."""

    def __init__(self, task: Task, host: str, scope: Scope, ledger: Ledger, fork: Fork | None) -> None:
        self.task = task
        self.scope = scope
        self.args = dict(task.args)
        self.begun = False  # the arguments were rendered, and the module was called
        self.answer: Result | None = None  # the module's own, before changed_when and failed_when
        self.held = False
        self.notify = task.notify
        self._host = host
        self._ledger = ledger
        self._fork = fork
        self._when = listed(task.when)
        self._loop = task.loop
        self._delegate_to = task.delegate_to
        self._become_user = task.become_user if task.become else None
        self._settings = [task.environment, task.module_defaults, self._delegate_to, self._become_user]
        self._check_mode = own_check_mode(task)
        self._no_log = [node.no_log for node in (task, *includes_around(task)) if node.no_log]

    @property
    def real(self) -> bool:
        return self.task.check_mode is False

    @property
    def hides_output(self) -> bool:
        """A no_log that cannot be worked out counts as set."""
        return any(str(value).lower() not in ("false", "no", "0") for value in self.scope.render(self._no_log))

    @cached_property
    def only_checks(self) -> bool:
        """Whether it is in check mode in the real run too."""
        return is_true(self.scope.render(self._check_mode))

    @cached_property
    def as_written(self) -> Operation:
        """What can be told of the operation without running the task."""
        return self._operation(self.scope.render(self.args))

    @property
    def operation(self) -> Operation:
        return self._operation(self.task.args) if self.begun else self.as_written

    def _operation(self, args: Mapping[str, object]) -> Operation:
        return operation_of(self.task, str(self.scope.render(self._become_user) or ""), args)

    @property
    def delegate(self) -> str:
        name = str((self.task.delegate_to if self.begun else self.scope.render(self._delegate_to)) or "")
        return "" if "*" in name or name.startswith("__omit_place_holder__") else name

    @property
    def on_controller(self) -> bool:
        connection = None if self.delegate else self.scope.variables.get("ansible_connection")
        return (self.delegate or self._host) in ("localhost", "127.0.0.1") or "local" in (connection, self.task.connection)

    @property
    def pending(self) -> Pending:
        return self._ledger.pending(self.delegate or self._host)

    @cached_property
    def inputs(self) -> Trace:
        """All that decides what the task does, if it runs."""
        return self._trace_inputs(self.args)

    def _trace_inputs(self, args: Mapping[str, object]) -> Trace:
        trace = self.scope.trace([args, self._settings])
        self.scope.trace_loop(self._loop, self.task.loop_with, trace)
        self.scope.trace_verdicts(self.task.changed_when, trace)
        return self.scope.trace_source(self.operation, trace)

    def _unsure_outcome(self) -> str:
        """`validate` can make a task fail, but has no say in what it changes."""
        return self.inputs.doubt and self._trace_inputs({**self.args, "validate": None}).doubt

    def _unsure_loop(self) -> str:
        return self.scope.trace_loop(self._loop, self.task.loop_with).doubt

    def _unsure_source(self) -> str:
        return self.scope.trace_source(self.operation, self.scope.trace([self.args.get(key) for key in SOURCE_ARGUMENTS])).doubt

    def digest(self) -> str:
        """Changes with any variable or file that the task uses."""
        if self.on_controller:
            self.inputs.files |= self.scope.files_in_command(self.operation)
        return self.inputs.digest() + self.scope.trace_conditions(self._when).digest()

    @cached_property
    def prospect(self) -> Prospect:
        """For a task that was not skipped."""
        prospect = prospect_of(self._when, self.scope, ran=True)
        if prospect.never or prospect.depends_on:
            return prospect
        return Prospect(depends_on=self._fork.variable if self._fork else self._unsure_loop())

    def hold_back(self) -> None:
        """Puts a task with check_mode: false into check mode, unless it only reads."""
        if self._check_mode is None or self.only_checks or self.as_written.family is Family.CONTROLLER:
            return
        operation = self.as_written
        probe = operation.family is Family.COMMAND and denies_changes(self.task) and not operation.plainly_writes
        if operation.module in WAITS or not (operation.reads or probe):
            self.task.check_mode = True
            self.held = True

    def doubt_of_include(self) -> Doubt | None:
        """Ansible loads an include later and elsewhere, where its failure could no longer be excused."""
        if module(self.task) not in INCLUDES:
            return None
        return _depends(self.scope.trace_source(self.operation, self.scope.trace(self.args)).doubt)

    def judge_unrun(self, doubt: Doubt) -> Verdict:
        """For a task that the preview did not come to."""
        if prospect_of(self._when, self.scope, ran=False).never:
            return Verdict(inert=True)
        return Verdict(doubt=doubt, inert=self.only_checks)

    def judge_empty_loop(self) -> Verdict:
        doubt = _depends(self._unsure_loop())
        return self.judge_unrun(doubt) if doubt else Verdict(inert=True)

    def judge(self, result: Result) -> Verdict:
        if "skip_reason" in result and not self.begun:
            prospect = skip_prospect(self._when, self.scope)
            return Verdict(doubt=_depends(prospect.depends_on), inert=prospect.never or self.only_checks)
        verdict = Verdict(inert=self.prospect.never or self.only_checks)
        if result.get("unreachable"):
            return verdict
        verdict.would_run = str(result.get("msg")).startswith("Command would have run") and not result.get("skipped")
        if failures.has_failed(result):
            verdict.doubt = self._excuse(result, predicted=verdict.would_run)
            verdict.excused = bool(verdict.doubt) and module(self.task) not in GUARDS and not self._is_ignored()
        elif self.answer and failures.has_failed(self.answer) and not self.real:
            verdict.doubt = self._excuse(self.answer, predicted=False) or Doubt(Reason.SWALLOWED)
        else:
            verdict.doubt = self._doubt(result, would_run=verdict.would_run)
        return verdict

    def _is_ignored(self) -> bool:
        return is_true(self.scope.render(self.task.ignore_errors))

    def _doubt(self, result: Result, *, would_run: bool) -> Doubt | None:
        """For a task that did not fail."""
        operation = self.operation
        nothing_to_do = bool(NOTHING_TO_DO.search(str(result.get("msg"))))
        unwatched = self.task.async_val and not self.task.poll and not self.real  # `changed` only says that a job began
        if unwatched or (result.get("skipped") and not nothing_to_do):
            return None if self.only_checks else Doubt(Reason.HELD if self.held else Reason.UNSUPPORTED)
        if self.prospect.never:
            return _depends("ansible_check_mode")
        if nothing_to_do and not self.prospect.depends_on:  # its other arguments do not matter
            guards = self.scope.trace([self.args.get("creates"), self.args.get("removes")])
            return _depends(guards.doubt) or self._outdated_guard(runs=False)
        if doubt := _depends(self._doubt_of_running(result, would_run=would_run) or self._unsure_outcome()):
            return doubt
        if would_run:
            return self._outdated_guard(runs=True)
        if operation.family is Family.CONTROLLER or operation.module in (*FACT_GATHERERS, "ping"):
            return None
        if self.real or self.only_checks or operation.reads:
            return _blame(Reason.OUTDATED, self.pending.outdating(operation, self.answer or result))
        if (self.answer or result).get("changed"):
            return None
        if upgrades(operation) and result.get("cache_updated"):
            return Doubt(Reason.STALE_INDEX)
        return _blame(Reason.OUTDATED, self.pending.undoing(operation, result))

    def _doubt_of_running(self, result: Result, *, would_run: bool) -> str:
        """Behind a fork, a task with nothing to change does the same whether or not the real run comes to it."""
        idle = not (would_run or result.get("changed") or (self.answer or {}).get("changed") or self.task.register)
        if self._fork and idle and self.operation.family is not Family.CONTROLLER and not self.operation.reads:
            return prospect_of(self._when, self.scope, ran=True).depends_on
        return self.prospect.depends_on

    def _outdated_guard(self, *, runs: bool) -> Doubt | None:
        """`creates` and `removes` test the host. A command that would run stays predicted unless a task names its path."""
        operation = self.operation
        pending = self.pending
        for key, exists in (("creates", not runs), ("removes", runs)):
            for path in map(operation.located, operation.values(key)):
                effect = pending.removing(path) if exists else pending.making(path, Odds.POSSIBLE)
                if effect and (not runs or effect.touches(path) or effect.is_within(path)):
                    return Doubt(Reason.OUTDATED, effect.task)
        return None

    def _excuse(self, result: Result, *, predicted: bool) -> Doubt | None:
        """Why the real run may not meet this failure, or None if it will."""
        message = failures.message_of(result)
        if failures.MISTAKE.search(message):
            return None
        if undefined := failures.UNDEFINED.search(message):
            return self._excuse_undefined(undefined[1])
        if failures.MISSING_SOURCE.search(message) and self.operation.controller_source:
            return _depends(self._unsure_source())
        if failures.BAD_ARGUMENT.search(message) and self.operation.family is not Family.COMMAND:
            return _depends(self.inputs.doubt)
        if self.prospect.never:
            return _depends("ansible_check_mode")
        if failures.NO_ASYNC.search(message):
            return Doubt(Reason.UNSUPPORTED)
        if predicted or failures.CHECK_MODE_ONLY.search(message):
            return Doubt(Reason.CANNOT_CHECK)
        doubt = _depends(self.prospect.depends_on or self._unsure_input(message))
        return doubt or (self._excuse_module(message) if self.begun else None)

    def _excuse_undefined(self, name: str) -> Doubt | None:
        return _depends(name) if self._ledger.may_define(name, self._host) else None

    def _unsure_input(self, message: str) -> str:
        if module(self.task) == "assert":
            return self.scope.trace_conditions(self.args.get("that")).doubt
        if self.operation.family is Family.FILE and failures.MISSING_PATH.search(message) and self.begun:
            return self.scope.trace([self.args.get(key) for key in (*TARGET_ARGUMENTS, "src")]).doubt
        tests = listed(self.task.failed_when) + listed(self.task.until)
        return self.inputs.doubt or self.scope.trace_verdicts(tests).doubt

    def _excuse_module(self, message: str) -> Doubt | None:
        operation = self.operation
        answer = self.answer
        if operation.family is Family.CONTROLLER:
            return None
        if answer and not failures.has_failed(answer):  # failed_when or until did not like the answer
            if answer.get("skipped") or (answer.get("changed") and not self.real):
                return Doubt(Reason.CANNOT_CHECK)
            return _blame(Reason.NEEDS, self.pending.outdating(operation, answer))
        if is_true(operation.text("update_cache")) and failures.NO_SUCH_PACKAGE.search(message) and not self.real:
            return Doubt(Reason.STALE_INDEX)
        return _blame(Reason.NEEDS, self.pending.explaining(operation, message))
