"""What check mode left undone on a host, and which later results that casts doubt on."""

from __future__ import annotations

import enum
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from .edits import Edit, edit_of
from .failures import NO_SUCH_TOOL
from .operation import (
    EDITORS,
    REPOSITORIES,
    UNPACKERS,
    WORD,
    WRITERS,
    Family,
    Operation,
    is_below,
    is_unknown,
    normal_path,
    paths_in,
    same_path,
    service_subject,
)
from .written import is_true

ANYTHING = frozenset(Family)
INDEX = "package:(index)"
UNIT_FILE = re.compile(r"\.(service|socket|timer|mount|target|path)$|/(init|rc)\.d/[^/]+$")
REPOSITORY_FILE = re.compile(r"/etc/(apt|yum|dnf|zypp|apk)\b|/keyrings/")
REPOSITORY_PACKAGE = re.compile(r"release|repo|keyring|\.(rpm|deb)$")
FACTS_OF_MODULE = {"hostname": ("hostname", "fqdn", "nodename", "domain"), "mount": ("mounts",)}


class Odds(enum.IntEnum):
    """How likely a task is to bring things that it does not name."""

    FAINT = 1  # enough to explain a failure. It says that it only reads, or seldom brings any
    POSSIBLE = 2  # a blind spot, which may be there on every run
    LIKELY = 3


@dataclass
class Effect:
    """A change that a task would have made, or may have."""

    task: str  # its name as written
    odds: Odds
    family: Family
    makes: bool
    removes: bool
    rewrites: bool = False  # whole files, and not some lines or attributes
    edit: Edit | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    paths: set[str] = field(default_factory=set)
    trees: set[str] = field(default_factory=set)  # it changes these and all below them
    subjects: set[str] = field(default_factory=set)
    brings: frozenset[Family] = frozenset()  # unnamed things of these kinds, as a package brings files and services

    def touches(self, path: str) -> bool:
        return any(same_path(path, own) for own in self.paths | self.trees) or self.covers(path)

    def covers(self, path: str) -> bool:
        return any(is_below(path, tree) for tree in self.trees)

    def is_within(self, folder: str) -> bool:
        return any(is_below(own, folder) for own in self.paths | self.trees)

    def on_known_paths(self) -> Effect:
        """Without the paths that could be anywhere, and so would cast doubt on every file."""
        return replace(self, paths=_known(self.paths), trees=_known(self.trees))

    def may_bring(self, family: Family, odds: Odds) -> bool:
        return family in self.brings and self.odds >= odds

    def is_named_in(self, text: str) -> bool:
        words = set(WORD.findall(text))
        return any(subject.partition(":")[2] in words for subject in self.subjects)


def _known(paths: set[str]) -> set[str]:
    return {path for path in paths if not is_unknown(path)}


def effect_of(task: str, operation: Operation, odds: Odds) -> Effect:
    effect = Effect(task, odds, operation.family, makes=not operation.removes, removes=operation.removes)
    effect.paths = set(operation.targets)
    effect.subjects = set(operation.subjects) | {f"fact:{fact}" for fact in FACTS_OF_MODULE.get(operation.module, ())}
    _DETAILS.get(operation.family, _other)(effect, operation)
    for path in effect.paths | effect.trees:
        _implications(effect, path)
    return effect


def _file(effect: Effect, operation: Operation) -> None:
    effect.attributes = operation.attributes
    if operation.module in EDITORS:
        effect.edit = edit_of(operation)
        effect.removes = False  # state: absent takes out a line, and not the file
        return
    source = operation.text("src", "url")
    whole = operation.module in UNPACKERS or operation.text("state") in ("absent", "link") or source.endswith("/")
    effect.rewrites = whole or operation.module in WRITERS
    if whole or operation.module == "fetch" or is_true(operation.args.get("recurse")):
        effect.trees = set(effect.paths)
    elif source:  # dest may be a folder, and so may src
        effect.trees = {posixpath.join(dest, posixpath.basename(source)) for dest in effect.paths}
    if all(path.startswith("*") for path in effect.paths):  # it could be anywhere
        effect.brings = frozenset({Family.FILE})


def _command(effect: Effect, operation: Operation) -> None:
    if operation.is_plain and not operation.plainly_writes:
        effect.paths = set()
    if effect.odds > Odds.FAINT:
        effect.trees = set(effect.paths)
    effect.removes = True
    effect.rewrites = True
    if not operation.is_plain or (operation.plainly_writes and not effect.paths):
        effect.brings = ANYTHING


def _package(effect: Effect, operation: Operation) -> None:
    adds_repository = any(REPOSITORY_PACKAGE.search(name) for name in operation.values("name", "deb"))
    if operation.module in REPOSITORIES or adds_repository or is_true(operation.text("update_cache")):
        effect.subjects.add(INDEX)
    if operation.module not in REPOSITORIES and (operation.subjects or operation.text("deb", "upgrade", "requirements")):
        effect.brings = frozenset() if operation.removes else ANYTHING - {Family.PACKAGE}
    effect.trees = set(operation.values("virtualenv"))


def _account(effect: Effect, operation: Operation) -> None:
    if operation.module == "user":
        homes = operation.values("home") or [f"/home/{name}" for name in operation.values("name", "user")]
        effect.paths = set(homes)
        effect.trees = {f"{home}/.*" for home in homes}  # the skeleton, and a generated key


def _service(effect: Effect, operation: Operation) -> None:
    if operation.text("state") in ("started", "restarted", "reloaded"):  # it will answer its clients
        effect.brings = frozenset({Family.COMMAND, Family.OTHER})
        effect.odds = min(effect.odds, Odds.POSSIBLE)


def _other(effect: Effect, operation: Operation) -> None:
    effect.rewrites = True
    effect.odds = Odds.FAINT
    effect.brings = frozenset({Family.COMMAND, Family.OTHER})
    if places := operation.values("path", "dest"):
        effect.paths |= {normal_path(place) + "*" for place in places}  # with what is below or beside it, as a key's .pub
    else:
        effect.brings |= {Family.FILE}


_DETAILS: Mapping[Family, Callable[[Effect, Operation], None]] = {
    Family.FILE: _file,
    Family.COMMAND: _command,
    Family.PACKAGE: _package,
    Family.ACCOUNT: _account,
    Family.SERVICE: _service,
}


def _implications(effect: Effect, path: str) -> None:
    """Some files are more than files."""
    name = posixpath.basename(path)
    if UNIT_FILE.search(path):
        effect.subjects.add(service_subject(name))
    elif path in effect.trees and re.search(r"/systemd/(system|user)$", path):
        effect.brings |= {Family.SERVICE}
    if REPOSITORY_FILE.search(path):
        effect.subjects.add(INDEX)
    if re.search(r"/s?bin/[^/]+$", path):
        effect.subjects.add(f"program:{name}")
    if name.endswith(".fact"):
        effect.subjects.add("fact:local")


@dataclass(frozen=True)
class Pending:
    """The effects on one host, in their order. Each question returns the last that is to blame, or None."""

    effects: list[Effect]

    def _last(self, is_cause: Callable[[Effect], bool]) -> Effect | None:
        return next((effect for effect in reversed(self.effects) if is_cause(effect)), None)

    def touching(self, paths: Iterable[str]) -> Effect | None:
        """For files, or folders with all that is in them."""
        return self._last(lambda effect: any(effect.touches(path) or effect.is_within(path) for path in paths))

    def making(self, path: str, odds: Odds) -> Effect | None:
        """For a path that was not there."""
        named = self._last(lambda effect: effect.makes and (effect.touches(path) or effect.is_within(path)))
        return named or self._last(lambda effect: effect.may_bring(Family.FILE, odds))

    def removing(self, path: str) -> Effect | None:
        return self._last(lambda effect: effect.removes and effect.odds > Odds.FAINT and effect.touches(path))

    def changing_facts(self) -> set[str]:
        subjects = (subject for effect in self.effects for subject in effect.subjects)
        return {"ansible_" + subject.removeprefix("fact:") for subject in subjects if subject.startswith("fact:")}

    def explaining(self, operation: Operation, message: str) -> Effect | None:
        """For a module that failed: what would have brought the thing that it lacks."""
        needs = operation.accounts | ({INDEX} if operation.family is Family.PACKAGE else operation.subjects)
        spoken = paths_in(message)
        free_form = operation.family in (Family.COMMAND, Family.OTHER)

        def supplies(effect: Effect) -> bool:
            if effect.family is Family.SERVICE and operation.family is Family.SERVICE:
                return False  # starting a service does not install it
            return bool(
                needs & effect.subjects
                or any(effect.touches(path) for path in operation.paths | spoken)
                or any(effect.is_within(path) for path in spoken)
                or (free_form and any(is_below(path, own) for path in operation.paths for own in effect.paths))
                or (free_form and effect.is_named_in(operation.command + " " + message))
            )

        def may_supply(effect: Effect) -> bool:
            installs = {Family.FILE, Family.COMMAND} <= effect.brings
            return operation.family in effect.brings or bool(installs and NO_SUCH_TOOL.search(message))

        likeliest_last = Pending(sorted(self.effects, key=lambda effect: (effect.is_named_in(message), effect.odds)))
        return self._last(supplies) or likeliest_last._last(may_supply)

    def outdating(self, operation: Operation, result: Mapping[str, object]) -> Effect | None:
        """For a task that looked at the host: what would have changed the answer."""
        stat = result.get("stat")
        if isinstance(stat, Mapping) and not stat.get("exists"):
            return next(filter(None, (self.making(path, Odds.POSSIBLE) for path in operation.paths)), None)
        if operation.module == "find":
            return next(filter(None, (self._in_folder(path) for path in operation.paths)), None)
        if operation.family is Family.FILE:
            return self._last(lambda effect: effect.odds > Odds.FAINT and any(map(effect.touches, operation.paths)))
        if operation.family in (Family.COMMAND, Family.OTHER):
            return self._last(lambda effect: _changes_answer(effect, operation, result))
        if operation.module == "getent" and operation.accounts and all(_facts(result)):
            return self._last(lambda effect: bool(effect.subjects & operation.accounts))
        family = operation.family
        return self._last(
            lambda effect: (
                any(subject.startswith(family.value) and subject != INDEX for subject in effect.subjects)
                or effect.may_bring(family, Odds.POSSIBLE)
            )
        )

    def _in_folder(self, folder: str) -> Effect | None:
        return self._last(
            lambda effect: effect.covers(folder + "/*") or effect.is_within(folder) or effect.may_bring(Family.FILE, Odds.LIKELY)
        )

    def undoing(self, operation: Operation, result: Mapping[str, object]) -> Effect | None:
        """For a task that found nothing to change: what would have given it work."""
        if upgrades(operation):
            return self._last(lambda effect: INDEX in effect.subjects)

        def gives_work(effect: Effect) -> bool:
            reverses = effect.makes if operation.removes else effect.removes
            if reverses and effect.family is operation.family and effect.subjects & operation.subjects:
                return True
            missing = operation.module not in EDITORS or "not present" in str(result.get("msg"))
            if operation.removes and missing and effect.may_bring(operation.family, Odds.LIKELY):
                return True
            return operation.family is Family.FILE and effect.odds > Odds.FAINT and _disturbs(effect, operation)

        return self._last(gives_work)


def upgrades(operation: Operation) -> bool:
    everything = operation.text("upgrade").lower() not in ("", "no", "false")
    return operation.family is Family.PACKAGE and (everything or operation.text("state") == "latest")


def _facts(result: Mapping[str, object]) -> list[object]:
    tables = result.get("ansible_facts")
    rows = [row for table in tables.values() for row in table.values()] if isinstance(tables, Mapping) else []
    return rows or [None]


def _changes_answer(effect: Effect, operation: Operation, result: Mapping[str, object]) -> bool:
    if effect.odds > Odds.FAINT and any(effect.touches(path) or effect.is_within(path) for path in operation.paths):
        return True
    if effect.is_named_in(operation.command or " ".join(operation.values("name"))):
        return True
    if result.get("rc") or result.get("failed"):
        return effect.may_bring(operation.family, Odds.POSSIBLE)
    return not operation.is_plain and effect.may_bring(operation.family, Odds.LIKELY)


def _disturbs(effect: Effect, operation: Operation) -> bool:
    """Edits of different lines of a file leave each other alone, and new content leaves a link or a mode alone."""
    targets = operation.targets
    touched = any(effect.touches(path) for path in targets)
    if touched and any(effect.attributes.get(key, value) != value for key, value in operation.attributes.items()):
        return True
    if effect.edit and operation.module in EDITORS:
        return touched and effect.edit.disturbs(edit_of(operation))
    if operation.module == "file":
        if operation.removes:
            return effect.makes and any(effect.touches(path) or effect.is_within(path) for path in targets)
        recurses = is_true(operation.args.get("recurse"))
        return any(
            (effect.removes and effect.touches(path)) or effect.covers(path) or (recurses and effect.is_within(path))
            for path in targets
        )
    overwritten = effect.rewrites or (effect.edit is not None and operation.module in WRITERS)
    return overwritten and any(effect.touches(path) for path in operation.paths)
