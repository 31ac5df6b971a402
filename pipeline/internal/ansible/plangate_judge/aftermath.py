"""What a judged task leaves for the later ones: variables in doubt, and changes that are yet to be made."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from .attempt import FACT_GATHERERS, Attempt, Result, only_reads
from .effects import ANYTHING, Effect, Odds, effect_of
from .failures import has_failed
from .ledger import UNKNOWN, Origin
from .operation import Family
from .verdict import Reason, Verdict
from .written import INCLUDES, denies_changes, digest, may_claim, module, name_of

STATUS = frozenset({"changed", "failed", "skipped"})
FACTS_OF_MODULE = {"package_facts": ("packages",), "service_facts": ("services",)}


def effect_after(attempt: Attempt, verdict: Verdict, result: Result) -> Effect | None:
    """The change that the real run will have made by now, or may have, and the preview has not."""
    if verdict.inert:
        return None
    task = attempt.task
    operation = attempt.operation
    if module(task) in INCLUDES and verdict.doubt and result.get("skipped"):
        return Effect(name_of(task), Odds.POSSIBLE, Family.OTHER, makes=True, removes=False, brings=ANYTHING)
    if operation.family is Family.CONTROLLER or only_reads(task, operation):
        return None
    if attempt.real and attempt.begun and not verdict.excused:
        return None
    predicted = verdict.would_run or (attempt.answer or result).get("changed")
    if not verdict.doubt:
        return effect_of(name_of(task), operation, Odds.LIKELY) if predicted else None
    if operation.family is Family.COMMAND and denies_changes(task) and not operation.plainly_writes:
        return effect_of(name_of(task), operation, Odds.FAINT)
    likely = verdict.excused or (operation.family is Family.PACKAGE and verdict.doubt.reason is not Reason.STALE_INDEX)
    return effect_of(name_of(task), operation, Odds.LIKELY if likely else Odds.POSSIBLE)


def sure_of_result(attempt: Attempt, verdict: Verdict, result: Result) -> frozenset[str] | None:
    """The attributes of a registered result that the real run will see too, or None for all."""
    if verdict.doubt or (has_failed(result) and not attempt.real):
        return UNKNOWN
    if verdict.inert or attempt.real or attempt.operation.family is Family.CONTROLLER:
        return None
    if verdict.would_run:
        return UNKNOWN if may_claim(attempt.task) else STATUS
    # A module that only predicts returns less than one that acts.
    return STATUS | {"", "results", "get", *map(str, result)} if result.get("changed") else None


def facts_after(attempt: Attempt, verdict: Verdict, result: Result) -> Iterator[tuple[str, Origin | None]]:
    """The variables that a task sets apart from its result, or would have."""
    if verdict.inert and not attempt.begun and not verdict.doubt:
        return
    name = module(attempt.task)
    facts = result.get("ansible_facts")
    names = [str(key) for key in facts] if isinstance(facts, Mapping) else []
    secret = bool(attempt.task.no_log)
    if name == "set_fact":
        yield from _set_facts(attempt, verdict, names, secret=secret)
    elif name in FACT_GATHERERS:
        yield from ((fact, Origin(UNKNOWN)) for fact in attempt.pending.changing_facts())
    elif name in ("add_host", "group_by"):
        changed = ["groups", "group_names", *(key for key in attempt.args if name == "add_host" and key != "name")]
        yield from ((key, Origin(UNKNOWN)) for key in changed if verdict.doubt)
    elif verdict.doubt:
        tables = [f"getent_{database}" for database in attempt.operation.values("database") if name == "getent"]
        yield from ((key, Origin(UNKNOWN, secret=secret)) for key in [*names, *tables, *FACTS_OF_MODULE.get(name, ())])
    else:
        yield from ((key, Origin(secret=True) if secret else None) for key in names if "interpreter" not in key)


def _set_facts(attempt: Attempt, verdict: Verdict, names: list[str], *, secret: bool) -> Iterator[tuple[str, Origin]]:
    """Each fact is as sure as its own value, if the task surely runs."""
    surely_runs = attempt.begun and not verdict.excused and not attempt.prospect.depends_on and not attempt.prospect.never
    written = {str(attempt.scope.render(key)): value for key, value in attempt.args.items() if key != "cacheable"}
    for name in names or written:
        trace = attempt.scope.trace(written.get(name, attempt.args))
        unsure = verdict.doubt and (trace.doubt or not surely_runs)
        inputs = digest(trace.digest(), written.get(name))
        yield name, Origin(UNKNOWN if unsure else None, inputs, secret or trace.secret or trace.may_act)
