"""Tells the failures that only check mode causes from those that the real run would meet too."""

from __future__ import annotations

import re
from collections.abc import Mapping

UNDEFINED = re.compile(r"'(\w+)' is undefined")
# No earlier task and no other value can mend these.
MISTAKE = re.compile(
    r"Unsupported parameters|[Ii]nvalid options for|mutually exclusive|[Ss]yntax error in (template|expression)"
    r"|template error while templating string: (unexpected|expected|Encountered|Missing end)"
    r"|[Nn]o (filter|test) named|Could not load \"|lookup plugin \S+ (was )?not found|couldn't resolve module"
    r"|(Missing|Incorrect) (sudo|su) password|no new privileges|effective uid is not 0"
)
# Only another value of an argument can mend these.
BAD_ARGUMENT = re.compile(
    r"missing required arguments|value of \S+ must be|following (is required|are missing)|are required together"
    r"|(^|: )(src|dest|path|line|name)\b[\w ()]* (is|are) required"
    r"|unable to convert|is of type|missing parameter\(s\)|mode must be in octal|bad symbolic permission"
)
MISSING_SOURCE = re.compile(r"Could not find or access|Unable to (find|access) (the file )?'|could not locate file")
CHECK_MODE_ONLY = re.compile(r"must be installed to use check mode|not supported in check mode")
NO_ASYNC = re.compile(r"check mode and async")  # older Ansible fails where newer skips
NO_SUCH_TOOL = re.compile(r"required (executable|Python library)|No module named|Unable to find any of")
NO_SUCH_PACKAGE = re.compile(r"No package|no available installation candidate|not available")
MISSING_PATH = re.compile(r"does not exist|is absent, cannot continue|file not found")


def message_of(result: Mapping[str, object]) -> str:
    keys = ("msg", "message", "stderr", "module_stderr", "module_stdout", "changed_when_result", "failed_when_result")
    return "\n".join(text for key in keys if isinstance(text := result.get(key), str))


def has_failed(result: Mapping[str, object]) -> bool:
    """For a module's own answer too, which may have only an exit status."""
    return bool(result["failed"]) if "failed" in result else result.get("rc") not in (None, 0, "0")
