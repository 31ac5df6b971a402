"""Replaces methods of Ansible's, where it has no interface. Workers are forked, and inherit the replacement."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any


def wrap(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    """The wrapper is given the original method, bound and with its arguments, and then those arguments."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(functools.partial(original, *args, **kwargs), *args, **kwargs)

    setattr(owner, name, wrapped)
