"""The kinds of change that an approver must see first. risks.go has their words."""

from __future__ import annotations

import re

from .operation import Family, Operation

ADMIN_GROUPS = {"sudo", "wheel", "admin"}
# By the paths that a task writes and the command that it runs, the gravest first.
_SIGNS = {
    "sudo": re.compile(r"sudoers|\bvisudo\b|doas\.conf"),
    "keys": re.compile(r"authorized_keys|/\.ssh/|/ssh_host_\w+_key|\bssh-(keygen|copy-id|import-id)\b"),
    "account": re.compile(r"/etc/(passwd|g?shadow|group)\b|\b((user|group)(add|mod|del)|(add|del)user|(ch|g)passwd)\b"),
}
_PROGRAM = r"(?:^|[;&|(\s/])"
_COMMANDS = {
    "reboot": re.compile(_PROGRAM + r"(reboot|shutdown|poweroff|halt)(\s|;|$)"),
    "removal": re.compile(_PROGRAM + r"(rm|rmdir|shred|dropdb|mkfs\S*|(apt(-get)?|dnf|yum)\s.*\b(auto)?(remove|purge))\s"),
    "stop": re.compile(_PROGRAM + r"(systemctl|service)\s[^;&|]*\bstop\b"),
    "restart": re.compile(_PROGRAM + r"(systemctl|service|supervisorctl|docker)\s[^;&|]*\brestart\b"),
}
_MODULES = {
    "sudo": re.compile(r"sudoers"),
    "keys": re.compile(r"authorized_key|openssh_(keypair|cert)|openssl_privatekey|apt_key|rpm_key"),
    "account": re.compile(r"(\w+_)?user|(win_)?group|htpasswd|postgresql_(privs|membership)"),
    "reboot": re.compile(r"(win_)?reboot|shutdown"),
}
_STATES = {"absent": "removal", "removed": "removal", "stopped": "stop", "restarted": "restart"}


def risk_of(operation: Operation) -> str:
    if operation.reads or operation.family is Family.CONTROLLER:
        return ""
    if operation.module == "user" and ADMIN_GROUPS & set(operation.values("groups", "group")):
        return "sudo"
    state = _STATES.get(operation.text("state"), "")
    written = " ".join([*operation.targets, operation.command])
    found = [risk for risk, name in _MODULES.items() if name.fullmatch(operation.module)]
    found += [risk for risk, sign in _SIGNS.items() if sign.search(written)]
    found += [risk for risk, command in _COMMANDS.items() if command.search(operation.command)]
    if found[:1] == ["account"] and state == "removal":
        return "account removal"
    return found[0] if found else state
