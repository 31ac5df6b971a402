"""Makes Ansible start sooner in tests, where it runs hundreds of times for a moment each.

Every run parses the same built-in YAML, packs the same built-in modules and compiles them, so the results are kept.
"""

import atexit
import contextlib
import gc
import importlib.util
import marshal
import os
import sys
import zipimport

KEPT = os.path.join(os.path.dirname(__file__), "__pycache__")
compile_source = zipimport._compile_source


def place_for(source):
    return os.path.join(KEPT, "%s-%s" % (sys.implementation.cache_tag, importlib.util.source_hash(source).hex()))


def keep(kept, content):
    with contextlib.suppress(OSError):  # the sandbox lets no preview write here
        unfinished = os.path.join(KEPT, "unfinished.%d" % os.getpid())
        with open(unfinished, "wb") as file:
            file.write(content)
        os.replace(unfinished, kept)


def once(source, work):
    kept = place_for(source)
    if os.path.exists(kept):
        with open(kept, "rb") as file:
            return marshal.loads(file.read())
    result = work()
    keep(kept, marshal.dumps(result))
    return result


def parse_once(stream, Loader):
    """Playbooks and their variables go through other loaders, and are parsed every time."""
    if Loader is yaml.CBaseLoader and isinstance(stream, bytes):
        return once(stream, lambda: parse(stream, Loader))
    if Loader is yaml.CSafeLoader and str(getattr(stream, "name", "")).rstrip("'").endswith("ansible/config/base.yml"):
        source = stream.read()
        return once(source, lambda: parse(source, Loader))
    return parse(stream, Loader)


def share_packed_modules():
    """Ansible's own cache of packed modules lasts for one run. This fills it before the first worker starts."""
    constants = sys.modules.get("ansible.constants")
    cache = constants and os.path.join(constants.DEFAULT_LOCAL_TMP, "ansiballz_cache")
    if not cache or os.path.exists(cache):
        return
    installation = "%s %s" % (constants.__file__, sys.modules["ansible.release"].__version__)
    prefix = place_for(installation.encode()) + "-"
    os.mkdir(cache)
    for kept in glob.glob(glob.escape(prefix) + "*"):
        os.symlink(kept, os.path.join(cache, kept[len(prefix) :]))
    atexit.register(keep_packed_modules, cache, prefix, os.path.dirname(constants.__file__))


def keep_packed_modules(cache, prefix, ansible):
    for packed in glob.glob(glob.escape(cache) + "/ansible.modules.*"):
        name = os.path.basename(packed)
        built_in = os.path.exists(os.path.join(ansible, "modules", name.split("-")[0].split(".")[2] + ".py"))
        if built_in and not os.path.islink(packed) and not name.endswith((".lock", "-part")):
            with open(packed, "rb") as file:
                keep(prefix + name, file.read())


zipimport._compile_source = lambda path, source: once(source, lambda: compile_source(path, source))
gc.disable()
atexit.register(gc.freeze)  # Python collects once more as it ends

if os.path.basename(sys.argv[0]) in ("ansible-playbook", "ansible-config", "ansible-galaxy"):
    import glob

    import yaml

    parse = yaml.load
    if yaml.__with_libyaml__:
        yaml.load = parse_once
    os.register_at_fork(before=share_packed_modules)
