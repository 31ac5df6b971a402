"""What is told of one result. verdict.go reads it."""

from __future__ import annotations

import enum
from dataclasses import dataclass


class Reason(str, enum.Enum):
    """Why a result says nothing of the real run. blind_spots.go has the words."""

    UNSUPPORTED = "unsupported"  # check mode skips the module
    DEPENDS = "depends"  # on a variable or file that check mode did not really produce
    NEEDS = "needs"  # it failed for lack of what an earlier task would bring
    OUTDATED = "outdated"  # it looked at something that an earlier task would change
    CANNOT_CHECK = "cannot_check"  # it failed for what check mode itself does not do
    SWALLOWED = "swallowed"  # it failed, and failed_when hides that
    HELD = "held"  # it would have run for real, behind a failure
    STALE_INDEX = "stale_index"  # it upgrades from an index that check mode did not refresh
    NOTIFIED = "notified"  # a handler of a blind spot
    RESCUE = "rescue"  # it runs if a blind spot fails


@dataclass(frozen=True)
class Doubt:
    reason: Reason
    about: str = ""  # a variable, or the name of a task as written


@dataclass
class Verdict:
    """On a task, or on one item of its loop."""

    doubt: Doubt | None = None
    excused: bool = False  # it failed, and the preview goes on
    inert: bool = False  # it cannot act in the real run
    would_run: bool = False  # a command that check mode held back, and predicts
    delegate: str = ""
    item: str = ""  # a digest of which item it is
    label: str = ""
    risk: str = ""
