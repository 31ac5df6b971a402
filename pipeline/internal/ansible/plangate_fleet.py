"""Leaves hosts out of a run of ansible-playbook, and tells plangate whether the others came to its end (see fleet.go).

--limit could do neither: it would replace the user's own, drop the implicit localhost, and read a host's name as a pattern.
"""

import json
import os
from typing import Any

from ansible import context
from ansible.executor.playbook_executor import PlaybookExecutor
from ansible.plugins.callback import CallbackBase


class Fleet:
    """Counts what Ansible sets out to run, since it says nothing of what it gives up on."""

    def __init__(self, leave_out: list[str]) -> None:
        self.leave_out = set(leave_out)
        self.matched: set[str] = set()
        self.playbooks_to_come = len(context.CLIARGS["args"])
        self.plays_to_come = 0
        self.batches_to_come = 0
        self.batches: list[list[Any]] = []
        self.aborted = False

    def hide_hosts(self, inventory: Any) -> None:
        """As with --limit, the hosts stay in `groups` and `hostvars`."""
        get_hosts = inventory.get_hosts

        def without_those_left_out(pattern: Any = "all", ignore_limits: bool = False, *args: Any, **kwargs: Any) -> list[Any]:
            hosts = get_hosts(pattern, ignore_limits, *args, **kwargs)
            return [host for host in hosts if ignore_limits or host.name not in self.leave_out]

        inventory.get_hosts = without_those_left_out

    def follow_batches(self, queue: Any) -> None:
        run = queue.run

        def run_batch(play: Any) -> int:
            batch = self.batches[-self.batches_to_come]
            self.batches_to_come -= 1
            result = run(play=play)
            down = set(queue._unreachable_hosts)
            # any_errors_fatal, max_fail_percentage and run_once count the hosts that they stop as failed.
            self.aborted |= bool(result & queue.RUN_FAILED_BREAK_PLAY or set(queue._failed_hosts) - down)
            # Ansible goes on to the next play without a host that is down, but would not go on to the next playbook.
            between_playbooks = self.playbooks_to_come and not self.plays_to_come and not self.batches_to_come
            if between_playbooks and result == queue.RUN_UNREACHABLE_HOSTS and not self.aborted:
                return result if all(host.name in down for host in batch) else queue.RUN_OK
            return result

        queue.run = run_batch

    def follow_plays(self) -> None:
        serialize = PlaybookExecutor._get_serialized_batches

        def begin_play(executor: Any, play: Any) -> list[list[Any]]:
            inventory = executor._inventory
            if "get_hosts" not in vars(inventory):
                self.hide_hosts(inventory)
                self.follow_batches(executor._tqm)
            self.matched |= {host.name for host in type(inventory).get_hosts(inventory, play.hosts)}
            self.batches = serialize(executor, play)
            self.batches_to_come = len(self.batches)
            self.plays_to_come -= 1
            return self.batches

        PlaybookExecutor._get_serialized_batches = begin_play

    def record(self) -> dict[str, object]:
        cut_short = self.aborted or self.playbooks_to_come or self.plays_to_come or self.batches_to_come
        return {"matched": sorted(self.matched), "finished": not cut_short}


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "plangate_fleet"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Removed, so that an ansible-playbook started by a task does not write here too.
        self._path = os.environ.pop("PLANGATE_FLEET", "")
        self.disabled = not self._path
        if self.disabled:
            return
        with open(self._path, encoding="utf-8") as file:
            self._fleet = Fleet(json.load(file)["leave_out"] or [])
        self._fleet.follow_plays()

    def v2_playbook_on_start(self, playbook: Any) -> None:
        self._fleet.playbooks_to_come -= 1
        self._fleet.plays_to_come = len(playbook.get_plays())

    def v2_playbook_on_stats(self, stats: Any) -> None:
        with open(self._path, "w", encoding="utf-8") as file:
            json.dump(self._fleet.record(), file)
