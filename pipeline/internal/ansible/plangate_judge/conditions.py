"""Whether the real run will come to a task that the preview ran or skipped."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .flow import Scope
from .jinja import as_template, conjuncts, is_template, read
from .written import listed


@dataclass(frozen=True)
class Prospect:
    """With neither field set, the real run will do as the preview did."""

    never: bool = False  # the real run will skip it, whatever the preview did
    depends_on: str = ""  # the variable that keeps us from knowing


def prospect_of(when: object, scope: Scope, *, ran: bool) -> Prospect:
    """One condition that is surely false settles the matter, however unsure the others are."""
    parts = [part for entry in listed(when) for part in _parts(str(entry))]
    doubts = {part: scope.trace_conditions(part).doubt for part in parts}
    if ran and not any(doubts.values()):
        return Prospect()
    answers = {part: scope.holds(part) for part in parts if doubts[part] or not ran}
    if False in answers.values():
        return Prospect(never=True)
    open_parts = (part for part in parts if doubts[part] and not (ran and answers[part]))
    return Prospect(depends_on=next((doubts[part] for part in open_parts), ""))


def skip_prospect(when: object, scope: Scope) -> Prospect:
    """For a task that its `when` skipped. Most such conditions are sure, and need not be run again."""
    if not scope.trace_conditions(when).doubt:
        return Prospect(never=True)
    return prospect_of(when, scope, ran=False)


def rules_out(when: object, scope: Scope, is_settled: Callable[[str], bool]) -> bool:
    """For a task that lies ahead: whether a condition is false already, by variables that nothing can set before then."""
    for part in (part for entry in listed(when) for part in _parts(str(entry))):
        reading = read(as_template(part))
        if reading.indirect or reading.files or reading.tested:
            continue
        if all(is_settled(use.name) for use in scope.trace_conditions(part).seen) and scope.holds(part) is False:
            return True
    return False


def _parts(condition: str) -> list[str]:
    return [condition] if is_template(condition) else conjuncts(condition)
