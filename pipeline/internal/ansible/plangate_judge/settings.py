"""Settings of Ansible's that no environment variable can make."""

from __future__ import annotations

import os
from collections.abc import Callable

from ansible import constants
from ansible.plugins.action import ActionBase

from .patching import wrap


def poll_less() -> None:
    """Ansible looks for results a thousand times a second, which takes a tenth of a core from the tasks."""
    _, origin = constants.config.get_config_value_and_origin("DEFAULT_INTERNAL_POLL_INTERVAL")
    if origin == "default":
        constants.DEFAULT_INTERNAL_POLL_INTERVAL = 0.01


def keep_local_modules_in(folder: str) -> None:
    """A local connection would pass its modules through the home folder, which all jobs share.

    Ansible's own setting would move them on every host.
    """

    def private_if_local(get: Callable[[], object], action: ActionBase, option: str, *_: object, **__: object) -> object:
        value = get()
        local = action._connection.transport == "local"
        if local and option in ("remote_tmp", "async_dir") and str(value).startswith("~"):
            return os.path.join(folder, option)
        return value

    wrap(ActionBase, "get_shell_option", private_if_local)
