"""Whether two edits of one file concern the same lines. Most do not, and leave each other alone."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .operation import Operation


@dataclass(frozen=True)
class Edit:
    puts: str  # the text that it leaves in the file
    takes: str  # a regular expression for the text that it replaces or removes

    def disturbs(self, later: Edit) -> bool:
        """Whether it would give work to an edit that found none."""
        return self != later and (_matches(later.takes, self.puts) or _matches(self.takes, later.puts))


def edit_of(operation: Operation) -> Edit:
    text = operation.text("line", "block", "content", "replace")
    pattern = operation.text("regexp", "regex") or re.escape(operation.text("search_string"))
    if operation.removes:
        return Edit(puts="", takes=pattern or re.escape(text))
    return Edit(puts=text, takes=pattern)


def _matches(pattern: str, text: str) -> bool:
    if not pattern or not text:
        return False
    try:
        return text == "*" or bool(re.search(pattern, text, re.MULTILINE))
    except re.error:  # such as the asterisk of one that could not be rendered
        return True
