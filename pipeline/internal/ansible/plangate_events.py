"""Records a run of ansible-playbook for plangate, one JSON object to a line (see events.go).

Only what is named here leaves Ansible. Rendered names, arguments, loop items and command lines
hold secrets even under no_log, so only plangate_judge reads them, and of an item it tells only the name.
The vault's values do leave, so that they can be masked: the file is private, and they are in it before
any record that could hold one.
"""

import atexit
import dataclasses
import difflib
import functools
import hashlib
import json
import os
import re
import signal
import sys
import traceback
from collections.abc import Mapping

import yaml
from ansible import constants, context
from ansible.errors import AnsibleError
from ansible.executor.task_executor import TaskExecutor
from ansible.playbook.handler import Handler
from ansible.playbook.task import Task
from ansible.plugins.action import ActionBase
from ansible.plugins.callback import CallbackBase

sys.path.append(os.path.join(os.path.dirname(os.path.abspath(__file__)), "judge.zip"))

from plangate_judge.attempt import only_reads
from plangate_judge.hooks import Judge
from plangate_judge.operation import Operation
from plangate_judge.outline import is_excluded, is_narrowed
from plangate_judge.risks import risk_of
from plangate_judge.written import BUILTIN, canonical, digest, leaves, listed, may_claim, module, source

# The modules that name a file, with the folder of a role in which Ansible looks for it.
NAMES_A_FILE = {"script": "files", "include_tasks": "tasks"}
# These report a change whenever they run, so only their changed_when can know better.
COMMANDS = ("command", "shell", "raw", "script", "expect", "win_command", "win_shell", "win_powershell")
READERS = ("find", "getent", "ping", "setup", "slurp", "stat", "wait_for", "wait_for_connection")
INDEX_OPTIONS = re.compile(r"update[_-]cache.*|cache_valid_time|force_apt_get|lock_timeout")
HOLDS_TASKS = ("pre_tasks", "tasks", "post_tasks", "handlers", "block", "rescue", "always")
# A whole file, or a value within YAML or JSON.
VAULTED = re.compile(rb"(\$ANSIBLE_VAULT;[^\r\n\\]+)((?:(?:\s|\\n)+[0-9a-f]+(?= *(?:[\r\n\\\"']|\Z)))+)")
VARS_EXTENSIONS = ("", ".yml", ".yaml", ".json")
YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def place(node, unnamed):
    path, _, line = (node.get_path() or "").rpartition(":")
    return {"name": str(source(node).get("name") or unnamed), "file": path, "line": int(line or 0)}


def enclosing(task):
    """The includes and imports that lead to a task, outermost first."""
    parent = task._parent
    if parent is None:
        return []
    return enclosing(parent) + ([place(parent, module(parent))] if isinstance(parent, Task) else [])


def outline(text):
    """The YAML nodes of a text. Unlike its values they have lines, and need none of Ansible's tags."""
    try:
        return yaml.compose(text, Loader=YAML_LOADER)
    except yaml.YAMLError:
        return None


def scalars(node):
    """The values below a node, without the keys."""
    if isinstance(node, yaml.ScalarNode):
        return [node.value]
    parts = [value for _, value in node.value] if isinstance(node, yaml.MappingNode) else node.value
    return [found for part in parts for found in scalars(part)]


def headings(node):
    """The line of each play and task in a list, with the names that it may go by."""
    for entry in node.value if isinstance(node, yaml.SequenceNode) else []:
        if not isinstance(entry, yaml.MappingNode):
            continue
        yaml.constructor.SafeConstructor().flatten_mapping(entry)
        keys = {str(key.value): value for key, value in entry.value}
        written = {key: ",".join(scalars(keys[key])) for key in ("name", "hosts", "action", "local_action") if key in keys}
        name = written.get("name") or written.get("hosts")
        if "block" not in keys:
            modules = list(keys) + [word for action in written.values() for word in re.split("[ ,]", action)[:1]]
            yield entry.start_mark.line + 1, [name] if name else [BUILTIN.sub("", word) for word in modules]
        for key in HOLDS_TASKS:
            yield from headings(keys.get(key))


@functools.lru_cache(maxsize=None)
def lines_by_name(path, loader):
    found = {}
    if os.path.isfile(path):
        with open(loader.get_real_file(path), "rb") as file:  # decrypted, if need be
            for line, names in headings(outline(file.read())):
                for name in names:
                    found.setdefault(name, set()).add(line)
    return found


def turn(where, loader):
    """Counted in the file and not in the run, which may never come to some of the namesakes."""
    return 1 + sum(line < where["line"] for line in lines_by_name(where["file"], loader).get(where["name"], ()))


def vault_places(root, playbook):
    """Where this run may find encrypted data."""
    places = [root, os.path.dirname(os.path.abspath(playbook._file_name))]
    for inventory in listed(context.CLIARGS.get("inventory")):
        places += [inventory] + [os.path.join(os.path.dirname(inventory), name) for name in ("group_vars", "host_vars")]
    return places + [extra[1:] for extra in listed(context.CLIARGS.get("extra_vars")) if extra.startswith("@")]


def texts(paths, seen):
    """The text files at or below paths, with their content. Links are followed, as Ansible follows them."""
    for path in paths:
        real = os.path.realpath(path)
        if real in seen or os.path.basename(path) in (".git", ".terraform") or not os.access(real, os.R_OK):
            continue
        seen.add(real)
        try:
            if os.path.isdir(real):
                yield from texts([os.path.join(path, name) for name in os.listdir(real)], seen)
            elif os.path.isfile(real):
                with open(real, "rb") as file:
                    start = file.read(4096)
                    if b"\0" not in start:
                        yield path, start + file.read()
        except (FileNotFoundError, PermissionError):
            continue  # then Ansible cannot read it either


def vault_values(path, content, vault):
    for found in VAULTED.finditer(content):
        try:
            plain = vault.decrypt(b"\n".join([found[1].strip()] + found[2].replace(b"\\n", b" ").split()))
        except AnsibleError:
            continue  # it has another password
        variables = outline(plain) if found.start() == 0 and os.path.splitext(path)[1] in VARS_EXTENSIONS else None
        if isinstance(variables, yaml.MappingNode):
            yield from (value for value in scalars(variables) if not value.startswith("$ANSIBLE_VAULT;"))
        elif b"\0" not in plain:  # no diff or message shows a binary file
            yield plain.decode(errors="replace")
        yield from vault_values("", b"\n" + plain, vault)


def named_file_digest(task, task_file):
    folder = NAMES_A_FILE.get(module(task))
    name = task.args.get("_raw_params") or task.args.get("cmd") or task.args.get("file")
    if not folder or not isinstance(name, str) or not name.strip():
        return ""
    if module(task) == "script":
        name = name.split()[0]
    for base in task.get_search_path() + [os.path.dirname(task_file)]:
        for path in (os.path.join(base, folder, name), os.path.join(base, name)):
            if os.path.isfile(path) and os.access(path, os.R_OK):
                with open(path, "rb") as file:
                    return hashlib.sha256(file.read()).hexdigest()
    return ""


def describe(task, loader):
    """A task that has not been rendered yet."""
    where = place(task, module(task))
    operation = Operation(module(task).rpartition(".")[2], task.args)
    return dict(
        where,
        id=task._uuid,
        turn=turn(where, loader),
        module=module(task),
        parents=enclosing(task),
        digest=digest(source(task), task.when, named_file_digest(task, where["file"])),
        may_claim=may_claim(task),
        reads=only_reads(task, operation),
        risk=risk_of(operation),
        handler=isinstance(task, Handler),
    )


def lines(side):
    if not isinstance(side, str):
        side = json.dumps(canonical(side), indent=2, sort_keys=True, ensure_ascii=False) if side else ""
    return side.splitlines()


def hunks(diffs):
    """Only the lines that change: Ansible hands over both files whole."""
    for diff in listed(diffs):
        if not isinstance(diff, Mapping):
            continue
        if any(key in diff for key in ("src_binary", "dst_binary", "src_larger", "dst_larger")):
            yield "(binary, or too large to compare)"
        elif "before" in diff and "after" in diff:
            # after_header is often a random temporary path.
            before = str(diff.get("before_header") or "before")
            yield from difflib.unified_diff(lines(diff["before"]), lines(diff["after"]), before, "after", lineterm="")
        if diff.get("prepared"):
            yield str(diff["prepared"])


def failure(data):
    # Over a terminal, as with raw and script, errors arrive on stdout.
    stderr = str(data.get("stderr") or data.get("module_stderr") or data.get("stdout") or "").splitlines()[-10:]
    return "\n".join([str(data.get("msg") or data.get("reason") or "")] + stderr).strip()


def poll_less():
    """Ansible looks for results a thousand times a second, which takes a tenth of a core from the tasks. No variable sets that."""
    if constants.config.get_config_value_and_origin("DEFAULT_INTERNAL_POLL_INTERVAL")[1] == "default":
        constants.DEFAULT_INTERNAL_POLL_INTERVAL = 0.01


def proves_a_change(task):
    """Whether the module's own `changed` means that the host is, or would be, different."""
    if module(task).rpartition(".")[2] in COMMANDS:
        return bool(task.check_mode or task.args.get("creates") or task.args.get("removes"))
    options = [key for key in task.args if not key.startswith("_ansible")]
    return not (options and all(INDEX_OPTIONS.fullmatch(key) for key in options))


def may_write(task):
    """Whether the task is about to run for real in a check, and could come to count as a change."""
    name = module(task).rpartition(".")[2]
    if task.check_mode or not context.CLIARGS.get("check") or name in READERS or name.endswith(("_facts", "_info")):
        return False
    return proves_a_change(task) or "false" not in [str(test).lower() for test in listed(task.changed_when)]


def delegate(task):
    return str(task.delegate_to or "") if task.check_mode is False else ""


def is_routine(task, result):
    """Whether the task would change the host again however often it ran. Only a file that exists has a size."""
    state = task.args.get("state")
    return state in ("restarted", "reloaded") or (state == "touch" and "size" in result)


def overhear_modules(begin, hear, tell):
    """changed_when overwrites the module's `changed` in a worker, before any callback. Workers are forked, and inherit this.

    begin gets the executor before each module runs, and hear gets its result.
    tell gets the executor, the number of the loop's item and the result, for each change that the result denies.
    """
    find_handler = TaskExecutor._get_action_handler_with_module_context
    poll = TaskExecutor._poll_async_result
    execute = TaskExecutor._execute

    def find_and_listen(executor, *args, **kwargs):
        found = find_handler(executor, *args, **kwargs)
        run = found[0].run

        def run_and_listen(*args, **kwargs):
            begin(executor)
            result = run(*args, **kwargs)
            hear(result)
            executor.plangate_attempts.append(bool(result.get("changed")))
            return result

        found[0].run = run_and_listen
        return found

    def poll_and_listen(executor, *args, **kwargs):
        result = poll(executor, *args, **kwargs)
        hear(result)
        executor.plangate_attempts[-1] = bool(result.get("changed"))  # starting the job had counted as one
        return result

    def execute_and_compare(executor, *args, **kwargs):
        executor.plangate_item = getattr(executor, "plangate_item", -1) + 1
        executor.plangate_attempts = []
        result = execute(executor, *args, **kwargs)
        if any(executor.plangate_attempts) and not result.get("changed") and not result.get("skipped"):
            tell(executor, executor.plangate_item, result)
        return result

    TaskExecutor._get_action_handler_with_module_context = find_and_listen
    TaskExecutor._poll_async_result = poll_and_listen
    TaskExecutor._execute = execute_and_compare


def keep_local_modules_in(folder):
    """A local connection would pass its modules through the home folder, which all jobs share. The setting would move them on every host."""
    get_shell_option = ActionBase.get_shell_option

    def private_if_local(action, option, default=None):
        value = get_shell_option(action, option, default)
        local = action._connection.transport == "local"
        if local and option in ("remote_tmp", "async_dir") and str(value).startswith("~"):
            return os.path.join(folder, option)
        return value

    ActionBase.get_shell_option = private_if_local


def guarded(method):
    """Ansible turns a callback's exception into a warning and exits 0, which would pass for a clean run."""

    @functools.wraps(method)
    def guard(self, *args, **kwargs):
        try:
            method(self, *args, **kwargs)
        except Exception as error:
            self._emit("fault", error="%s in %s" % (type(error).__name__, method.__name__))

    return guard


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "plangate_events"
    CALLBACK_NEEDS_ENABLED = False  # enabling it by name would replace the user's own list

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        # Removed, so that an ansible-playbook started by a task does not write here too.
        path = os.environ.pop("PLANGATE_EVENTS", None)
        self.disabled = path is None
        if self.disabled:
            return
        self._events = open(path, "ab", buffering=0)
        self._diffs = os.environ.get("PLANGATE_DIFFS") == "true"
        self._vault_root = os.environ.get("PLANGATE_VAULT_ROOT")
        self._vault_told = False
        self._loader = None
        self._described = set()
        self._play = None
        self._interrupted = False
        self._remember_interrupts()
        poll_less()
        if os.environ.get("PLANGATE_LOCAL_TEMP"):
            keep_local_modules_in(os.environ["PLANGATE_LOCAL_TEMP"])
        self._check = bool(context.CLIARGS.get("check"))
        self._judge = Judge(os.path.dirname(path), self._judged, self._judge_failed, check=self._check)
        overhear_modules(self._begun, self._judge.hear, self._concealed)
        self._judge.install()
        self._emit("start", check=self._check, narrowed=is_narrowed())
        atexit.register(self._broke_off)

    def _remember_interrupts(self):
        """Python drops a KeyboardInterrupt that is raised in a fork hook or a finalizer, and the run would go on."""
        handler = signal.getsignal(signal.SIGINT)

        def remember(number, frame):
            self._interrupted = True
            handler(number, frame)

        if callable(handler):
            signal.signal(signal.SIGINT, remember)

    def _emit(self, kind, **fields):
        self._events.write(json.dumps(dict(fields, kind=kind)).encode() + b"\n")

    def _introduce(self, task):
        if task._uuid not in self._described:
            self._described.add(task._uuid)
            self._emit("task", task=describe(task, self._loader))

    def _end_play(self):
        # Only now, as include_role adds handlers while the play runs.
        if self._play is not None:
            self._emit("handlers", handlers=[describe(handler, self._loader) for handler in leaves(self._play.handlers)])
        self._play = None

    def _record(self, kind, status, result, ignored=False):
        task, data = result._task, result._result
        if module(task) == "meta":
            return
        self._introduce(task)
        hidden = bool(task.no_log or data.get("_ansible_no_log") or "censored" in data)
        quotable = self._vault_told and not hidden
        message = str(data.get("msg", ""))
        self._emit(
            kind,
            task_id=task._uuid,
            host=result._host.get_name(),
            status=status,
            changed=bool(data.get("changed")),
            ignored=bool(ignored),
            hidden=hidden,
            real=task.check_mode is False,
            delegate=delegate(task),
            answered="rc" in data or message.startswith("remote module"),
            error=failure(data) if status in ("failed", "unreachable") and quotable else "",
            diff="\n".join(hunks(data.get("diff"))) if self._diffs and task.diff and quotable else "",
        )

    @guarded
    def _begun(self, executor):
        """Runs in a worker. A task that is interrupted leaves no other record."""
        self._judge.begin()
        task = executor._task
        if may_write(task):
            self._emit("begun", task_id=task._uuid, host=executor._host.get_name(), delegate=delegate(task))

    @guarded
    def _concealed(self, executor, item, result):
        """Runs in a worker. The file is open for appending, and the worker writes before it sends its result."""
        task = executor._task
        if proves_a_change(task):
            concealed = "routine" if is_routine(task, result) else "change"
            self._emit("concealed", task_id=task._uuid, host=executor._host.get_name(), item=item, concealed=concealed)

    def _judged(self, executor, judgement):
        """Runs in a worker, as _concealed does."""
        self._emit(
            "judged",
            task_id=executor._task._uuid,
            host=executor._host.get_name(),
            verdicts=[dataclasses.asdict(verdict) for verdict in judgement.verdicts],
            inputs=digest(sorted(set(judgement.inputs))) if judgement.inputs else "",
            unseen=[
                dict(task=describe(unseen.task, self._loader), doubt=dataclasses.asdict(unseen.doubt), inputs=unseen.inputs)
                for unseen in judgement.unseen.values()
            ],
        )

    def _judge_failed(self, error):
        where = traceback.extract_tb(error.__traceback__)[-1]
        self._emit("fault", error="%s in %s" % (type(error).__name__, where.name))

    def _tell_unreached(self):
        for play, unreached in self._judge.outline.unreached(self._judge.ledger) if self._check else ():
            unseen = [dict(task=describe(task, self._loader), hosts=hosts) for task, hosts in unreached]
            self._emit("unreached", task=self._describe_play(play), unseen=unseen)

    @guarded
    def _broke_off(self):
        """Ansible was interrupted or gave up, and made no recap."""
        if self._play is not None:
            self._end_play()
            self._tell_unreached()

    def _describe_play(self, play):
        pattern = ",".join(str(part) for part in listed(source(play).get("hosts")))
        where = place(play, pattern)
        return dict(where, turn=turn(where, self._loader), digest=digest(source(play)))

    @guarded
    def v2_playbook_on_start(self, playbook):
        self._judge.outline.add_playbook(playbook)
        self._loader = playbook._loader
        vault = self._loader._vault
        if self._vault_root and vault.secrets:
            for path, content in texts(vault_places(self._vault_root, playbook), set()):
                for value in vault_values(path, content, vault):
                    self._emit("secret", secret=value)
        self._vault_told = True

    @guarded
    def v2_playbook_on_play_start(self, play):
        self._end_play()
        self._play = play
        self._emit("play", task=self._describe_play(play))

    @guarded
    def v2_playbook_on_no_hosts_matched(self):
        self._emit("no_hosts", excluded=is_excluded(self._play))

    @guarded
    def v2_runner_on_start(self, host, task):
        if self._interrupted:
            raise KeyboardInterrupt
        self._introduce(task)
        self._judge.before_fork(host, task)

    @guarded
    def v2_runner_on_ok(self, result):
        self._record("result", "ok", result)
        if result._result.get("changed"):
            self._judge.note_change(result._host, result._task)

    @guarded
    def v2_runner_on_skipped(self, result):
        self._record("result", "skipped", result)

    @guarded
    def v2_runner_on_failed(self, result, ignore_errors=False):
        self._record("result", "failed", result, ignore_errors)

    @guarded
    def v2_runner_on_unreachable(self, result):
        self._record("result", "unreachable", result)

    @guarded
    def v2_runner_item_on_ok(self, result):
        self._record("item", "ok", result)

    @guarded
    def v2_runner_item_on_skipped(self, result):
        self._record("item", "skipped", result)

    @guarded
    def v2_runner_item_on_failed(self, result):
        self._record("item", "unreachable" if result._result.get("unreachable") else "failed", result)

    @guarded
    def v2_playbook_on_stats(self, stats):
        self._end_play()
        if any(stats.failures.values()) or any(stats.dark.values()):
            self._tell_unreached()
        self._emit("end", recap={host: stats.summarize(host) for host in stats.processed})
