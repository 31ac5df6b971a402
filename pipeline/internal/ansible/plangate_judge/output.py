"""The two parts of a result that may be quoted: its diff and its error."""

from __future__ import annotations

import difflib
import json
from collections.abc import Iterator, Mapping

from .written import canonical, listed

UNCOMPARABLE = ("src_binary", "dst_binary", "src_larger", "dst_larger")
ERROR_LINES = 10


def diff_of(result: Mapping[str, object]) -> str:
    """Only the lines that change: Ansible hands over both files whole."""
    diffs = (diff for diff in listed(result.get("diff")) if isinstance(diff, Mapping))
    return "\n".join(line for diff in diffs for line in _hunks(diff))


def _hunks(diff: Mapping[str, object]) -> Iterator[str]:
    if any(key in diff for key in UNCOMPARABLE):
        yield "(binary, or too large to compare)"
    elif "before" in diff and "after" in diff:
        header = str(diff.get("before_header") or "before")  # after_header is often a random temporary path
        yield from difflib.unified_diff(_lines(diff["before"]), _lines(diff["after"]), header, "after", lineterm="")
    if diff.get("prepared"):
        yield str(diff["prepared"])


def _lines(side: object) -> list[str]:
    if isinstance(side, str):
        return side.splitlines()
    return json.dumps(canonical(side), indent=2, sort_keys=True, ensure_ascii=False).splitlines() if side else []


def error_of(result: Mapping[str, object]) -> str:
    message = str(result.get("msg") or result.get("reason") or "")
    # Over a terminal, as with raw and script, errors arrive on stdout.
    stderr = str(result.get("stderr") or result.get("module_stderr") or result.get("stdout") or "")
    return "\n".join([message, *stderr.splitlines()[-ERROR_LINES:]]).strip()
