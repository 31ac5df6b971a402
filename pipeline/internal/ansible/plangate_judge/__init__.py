"""Judges, inside ansible-playbook, how far each result of check mode can be trusted.

It has to happen there: only a worker sees a task's variables and arguments, which hold secrets and never leave it,
and only a worker can keep a failure from ending the play. Start reading at visit.py.
"""
