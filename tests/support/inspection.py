"""Make up credentials and archives, and inspect them."""

import base64
import io
import random
import string
import tarfile
import zipfile

from search.inspection.inspector import Inspector
from tests.support.index import BASE, run

_ALPHABET = string.ascii_letters + string.digits
DUMP = "-- MySQL dump 10.13\nCREATE TABLE t (n int, s text);\nINSERT INTO t VALUES (1,'one');\n"


def made_up(seed="", length=24, alphabet=_ALPHABET):
    return "".join(random.Random(f"made up {seed}").choices(alphabet, k=length))


def env_file(seed=""):
    return f"APP_ENV=production\nDB_PASSWORD={made_up(seed)}\n"


def pem(kind="PRIVATE KEY", seed=""):
    body = base64.encodebytes(random.Random(f"key {seed}").randbytes(400)).decode()
    return f"-----BEGIN {kind}-----\n{body}-----END {kind}-----\n"


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return data.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(as_bytes(content))
            archive.addfile(info, io.BytesIO(as_bytes(content)))
    return data.getvalue()


def inspect(content):
    return Inspector(dry_run=True).inspect([as_bytes(content)])


def evidence(content):
    return [(each.kind, each.line, each.member) for each in inspect(content).evidence]


def write_files(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(as_bytes(content))


def ingest_files(folder, files, *options):
    write_files(folder, files)
    return run("ingest", folder, "--base-url", BASE, *options)
