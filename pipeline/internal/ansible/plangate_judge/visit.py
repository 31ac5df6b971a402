"""One task on one host, from the moment that a worker takes it up."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from ansible.executor.task_executor import TaskExecutor
from ansible.playbook.task import Task

from .aftermath import effect_after, facts_after, sure_of_result
from .attempt import Attempt, Result, only_reads
from .conditions import rules_out
from .effects import Effect, Odds, effect_of
from .failures import has_failed
from .flow import Scope
from .labels import Label, label_of
from .ledger import CONTROLLER, EVERY_HOST, UNKNOWN, Assigned, Entry, Excused, Fork, Ledger, Origin, Undone, Unread
from .operation import GUARDS, Family
from .outline import Outline, handlers_hearing
from .risks import risk_of
from .unloaded import read_unloaded
from .verdict import Doubt, Reason, Verdict
from .written import (
    INCLUDES,
    denies_changes,
    denies_failures,
    digest,
    includes_around,
    loop_variable,
    may_claim,
    module,
    name_of,
    play_of,
)


@dataclass
class Unseen:
    """A task that the preview does not come to, and the real run may."""

    task: Task
    doubt: Doubt
    inputs: str


@dataclass
class Judgement:
    verdicts: list[Verdict] = field(default_factory=list)  # one for each item of a loop
    inputs: list[str] = field(default_factory=list)  # digests of what it uses
    unseen: dict[str, Unseen] = field(default_factory=dict)  # by task id


def skipped() -> Result:
    return {"changed": False, "skipped": True, "msg": "plangate: check mode cannot predict this"}


def places_of(task: Task) -> list[str]:
    """All that a Fork may be within."""
    play = play_of(task)._uuid
    roles = [play + task._role.get_name()] if task._role else []
    return [play, *roles, *(include._uuid for include in includes_around(task))]


class Visit:
    """In a real run it only names what is changed, and alters nothing."""

    def __init__(self, executor: TaskExecutor, ledger: Ledger, outline: Outline, *, check: bool) -> None:
        self.judgement = Judgement()
        self._task = executor._task
        self._host = executor._host.get_name()
        self._ledger = ledger
        self._outline = outline
        self._check = check
        self._scope = Scope(self._task, self._host, executor._job_vars, executor._loader, ledger)
        forks = ledger.forks(self._host, places_of(self._task))
        self._fork = max(forks, key=lambda fork: fork.closed, default=None)
        self._sure: list[frozenset[str] | None] = []
        self._namesakes: Counter[str] = Counter()  # how often each name has come up in the loop
        self._outer = self._outer_labels()
        self._whole = self.attempt(self._task)

    def _outer_labels(self) -> list[Label]:
        """Of the looped includes that lead here. They are read now, as the task's own loop may reuse the variable."""
        looped = {
            loop_variable(include): include for include in reversed(includes_around(self._task)) if include.loop is not None
        }
        return [label_of(include, self._scope) for include in looped.values()]

    def attempt(self, task: Task) -> Attempt:
        return Attempt(task, self._host, self._scope, self._ledger, self._fork)

    def pass_over(self) -> Result | None:
        """The result of a task that the preview must not run, because its author ended the play before it."""
        if self._fork and self._fork.closed:
            return self._unrun(self._whole, Doubt(Reason.DEPENDS, self._fork.variable))
        return None

    def prepare(self, attempt: Attempt) -> Result | None:
        """Returns a result if the attempt is not to be made."""
        if not self._check:
            return None
        if self._ledger.is_behind_a_failure(self._host, self._task._uuid):
            attempt.hold_back()
        if doubt := attempt.doubt_of_include():
            return self._unrun(attempt, doubt)
        return None

    def _unrun(self, attempt: Attempt, doubt: Doubt) -> Result:
        return self._record(attempt, attempt.judge_unrun(doubt), skipped())

    def hear(self, attempt: Attempt, answer: Result) -> None:
        """Takes the module's answer. Waiting for a better one is in vain if check mode is the cause."""
        attempt.answer = dict(answer)
        if self._check and (attempt.task.until or attempt.task.retries):
            verdict = attempt.judge(answer)
            if verdict.doubt or verdict.would_run or attempt.scope.trace_verdicts(attempt.task.until).doubt:
                attempt.task.until = [True]

    def conclude(self, attempt: Attempt, result: Result) -> Result:
        """Returns the result that Ansible is to go on with."""
        verdict = attempt.judge(result) if self._check else Verdict(inert=attempt.only_checks or "skip_reason" in result)
        return self._record(attempt, verdict, result)

    def finish(self, result: Result) -> Result:
        """Takes the result of the whole task."""
        if not self.judgement.verdicts:  # its loop was empty, or could not be worked out
            if self._check and result.get("skipped"):
                self._record(self._whole, self._whole.judge_empty_loop(), result)
            else:
                result = self.conclude(self._whole, result)
        if self._task.register:
            doubted = [sure for sure in self._sure if sure is not None]
            sure = frozenset.intersection(*doubted) if doubted else None
            inputs = digest(sorted(set(self.judgement.inputs)))
            self._ledger.note(self._assigned(self._task.register, Origin(sure, inputs, bool(self._task.no_log))))
        return result

    def _record(self, attempt: Attempt, verdict: Verdict, result: Result) -> Result:
        self._describe(attempt, verdict, result)
        self.judgement.verdicts.append(verdict)
        if verdict.doubt or self._task.register or not self._check:
            self.judgement.inputs.append(attempt.digest())
        self._ledger.note(*(self._assigned(name, origin) for name, origin in facts_after(attempt, verdict, result)))
        if not self._check:
            return result
        self._sure.append(sure_of_result(attempt, verdict, result))
        self._note_effect(attempt, effect_after(attempt, verdict, result))
        self._look_ahead(attempt, verdict, result)
        if verdict.excused:
            fatal = self._task.any_errors_fatal or self._task.run_once or play_of(self._task).max_fail_percentage is not None
            self._ledger.note(Excused(self._host, self._ledger.batch, self._task._uuid, bool(fatal)))
            return _excused(result, real=attempt.real and attempt.begun)
        if verdict.doubt and not attempt.real:
            result.pop("_ansible_notify", None)  # its handlers are blind too, and must not pass for predictions
        return result

    def _describe(self, attempt: Attempt, verdict: Verdict, result: Result) -> None:
        """Says what and where, for the results that can come to be listed."""
        labels = self._labels(attempt)
        changed = result.get("changed") or (attempt.answer or {}).get("changed")
        if not (changed or verdict.doubt or verdict.would_run or has_failed(result) or result.get("unreachable")):
            return
        verdict.delegate = attempt.delegate
        verdict.risk = risk_of(attempt.operation)
        if labels is None:
            return
        on_behalf_of = self._host if verdict.delegate and not self._task.run_once else ""
        if labels or verdict.delegate:
            verdict.item = digest([label.identity for label in labels], on_behalf_of)
        if not (result.get("_ansible_no_log") or attempt.hides_output):
            verdict.label = " / ".join(dict.fromkeys(label.shown for label in labels if label.shown))

    def _labels(self, attempt: Attempt) -> list[Label] | None:
        """Of each loop that leads to this attempt, or None if the real run may have other items."""
        if any(self._scope.trace_loop(task.loop, task.loop_with).doubt for task in (self._task, *includes_around(self._task))):
            return None
        if self._task.loop is None:
            return self._outer
        if attempt.task is self._task:  # the loop never began
            return None
        label = label_of(self._task, self._scope)
        self._namesakes[label.identity] += 1
        return [*self._outer, Label(f"{label.identity} {self._namesakes[label.identity]}", label.shown)]

    def _assigned(self, name: str, origin: Origin | None) -> Assigned:
        shared = self._task.run_once or module(self._task) in ("add_host", "group_by")
        delegated = self._task.delegate_facts and name != self._task.register and origin and origin.sure is not None
        return Assigned(EVERY_HOST if shared or delegated else self._host, str(name), origin)

    def _note_effect(self, attempt: Attempt, effect: Effect | None) -> None:
        if effect is None:
            return
        self._ledger.note(Undone(attempt.delegate or self._host, effect))
        if attempt.on_controller or attempt.operation.module == "fetch":
            self._ledger.note(Undone(CONTROLLER, effect.on_known_paths()))

    def _look_ahead(self, attempt: Attempt, verdict: Verdict, result: Result) -> None:
        """Finds what else the real run may do, if this task ends otherwise there."""
        if verdict.doubt and module(attempt.task) in (*INCLUDES, "include_vars"):
            self._look_into(attempt, verdict.doubt, result)
        if self._may_notify_otherwise(attempt, verdict, result):
            self._wake(attempt.notify)
        if verdict.doubt and _really_runs(attempt, verdict) and not attempt.task.ignore_errors:
            self._look_at_rescue(attempt.task, verdict.doubt, failed=has_failed(result) and not verdict.excused)

    def _may_notify_otherwise(self, attempt: Attempt, verdict: Verdict, result: Result) -> bool:
        if not _really_runs(attempt, verdict):
            return False
        if verdict.doubt:
            return _may_report_a_change(attempt)
        if verdict.would_run and may_claim(attempt.task):  # its changed_when had no output to go by
            return True
        return bool(result.get("changed") and self._scope.trace(attempt.notify).doubt)  # it may name other handlers

    def _look_at_rescue(self, task: Task, doubt: Doubt, *, failed: bool) -> None:
        untried = doubt.reason is Reason.UNSUPPORTED or module(task) in GUARDS
        if failed:
            self._foresee(self._outline.other_way(self._task, failed=True), doubt)
        elif untried and not denies_failures(task):
            self._foresee(self._outline.other_way(self._task, failed=False), Doubt(Reason.RESCUE))

    def _look_into(self, attempt: Attempt, doubt: Doubt, result: Result) -> None:
        if module(attempt.task) in INCLUDES and not result.get("skipped") and not has_failed(result):
            self._ledger.note(Fork(self._host, self._task._uuid, doubt.about))
            return
        unloaded = read_unloaded(attempt.as_written, self._scope)
        entries: list[Entry] = [self._assigned(name, Origin(UNKNOWN)) for name in unloaded.variables]
        if not unloaded.whole or module(attempt.task) == "include_role":
            entries.append(Unread(self._host, surely_sets=module(attempt.task) == "include_vars"))
        self._ledger.note(*entries)
        for operation in unloaded.operations:
            self._note_effect(attempt, effect_of(name_of(attempt.task), operation, Odds.POSSIBLE).on_known_paths())
        trace = self._scope.trace(unloaded.documents)
        for operation in unloaded.operations:
            self._scope.trace_source(operation, trace)
        trace.files |= unloaded.files
        self.judgement.inputs.append(trace.digest())
        self._wake(unloaded.notifications)

    def _wake(self, notify: object) -> None:
        self._foresee(handlers_hearing(notify, self._outline.play, self._scope), Doubt(Reason.NOTIFIED))

    def _foresee(self, tasks: list[Task], doubt: Doubt) -> None:
        for task in tasks:
            if task._uuid in self.judgement.unseen or module(task) == "meta":
                continue
            scope = Scope(task, self._host, {**self._scope.variables, **task.vars}, self._scope.loader, self._ledger)
            if rules_out(task.when, scope, partial(self._outline.is_settled, self._host, self._task, task)):
                continue
            attempt = Attempt(task, self._host, scope, self._ledger, None)
            verdict = Verdict(doubt=doubt, inert=attempt.only_checks)
            if not verdict.inert:
                self.judgement.unseen[task._uuid] = Unseen(task, doubt, attempt.digest())
            if effect := effect_after(attempt, verdict, {}):
                self._note_effect(attempt, effect.on_known_paths())
            names = [name for name, _ in facts_after(attempt, verdict, {})] + [task.register]
            self._ledger.note(*(self._assigned(name, Origin(UNKNOWN)) for name in names if name))
            if not denies_changes(task):
                self._wake(task.notify)


def _really_runs(attempt: Attempt, verdict: Verdict) -> bool:
    """Whether the real run may come to it, if only in check mode."""
    return not verdict.inert or attempt.only_checks


def _may_report_a_change(attempt: Attempt) -> bool:
    task = attempt.task
    if task.changed_when:
        return may_claim(task)
    silent = attempt.operation.family is Family.CONTROLLER or only_reads(task, attempt.operation)
    return not silent or module(task) == "async_status"  # which reports its job's


def _excused(result: Result, *, real: bool) -> Result:
    """A result that no longer fails. What really ran keeps its word on whether it changed the host."""
    kept = {key: result[key] for key in ("rc", "_ansible_no_log") if key in result}
    return {**kept, "changed": bool(result.get("changed")), "failed": False} if real else {**kept, **skipped()}
