"""Makes Ansible start sooner in tests, where it runs hundreds of times for a moment each.

It sends a module as a zip of sources, and compiling them is a third of each task's time, so the bytecode is kept.
"""

import gc
import importlib.util
import marshal
import os
import sys
import zipimport

KEPT = os.path.join(os.path.dirname(__file__), "__pycache__")
compile_source = zipimport._compile_source


def compile_once(path, source):
    name = "%s-%s" % (sys.implementation.cache_tag, importlib.util.source_hash(source).hex())
    kept = os.path.join(KEPT, name)
    if os.path.exists(kept):
        with open(kept, "rb") as file:
            return marshal.loads(file.read())
    code = compile_source(path, source)
    if os.access(KEPT, os.W_OK):
        unfinished = "%s.%d" % (kept, os.getpid())
        with open(unfinished, "wb") as file:
            marshal.dump(code, file)
        os.replace(unfinished, kept)
    return code


zipimport._compile_source = compile_once
gc.disable()
