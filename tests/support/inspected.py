"""Store files with the results of an inspection, without running the inspector."""

import hashlib

from search.store.writer import Writer
from search.values.inspection import PRIVATE_KEY, Evidence, Inspection, Label
from tests.support.index import hashes, record, run, store


def secret(name, kind="password", line=1, member=None):
    """A secret whose fingerprint comes from its name."""
    return Evidence(kind, member, line, hashlib.sha256(name.encode()).digest()[:12])


def put(path, *evidence, content=None, gap="", members=(), is_recognised=True, is_hashed=True):
    """Serve an inspected file at a path. Return its SHA256."""
    content = content or repr((evidence, gap, members))
    labels = {each.kind for each in evidence if not each.fingerprint}
    labels |= {Label.CREDENTIALS.value for e in evidence if e.fingerprint and e.kind != PRIVATE_KEY}
    made = record({"url": path, "size": len(content), **(hashes(content) if is_hashed else {})})
    made.set_inspection(
        Inspection(1, evidence, tuple(sorted(labels)), tuple(members), gap, is_recognised)
    )
    writer = Writer()
    writer.write([made])
    writer.finish()
    return hashes(content)["sha256"]


def put_uninspected(path, content):
    store({"url": path, "size": len(content), **hashes(content)})
    return hashes(content)["sha256"]


def remove(*paths):
    store(*({"url": path, "status": "gone"} for path in paths))


def suppress(target):
    assert run("suppress", target, "--reason", "Asked for").status == 0
