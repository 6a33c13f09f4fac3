"""Sample files that the inspector really reads. Their credentials are made up on each run."""

import base64
import io
import random
import string
import tarfile
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import replace

from search.demo.history import ANALYST
from search.demo.samples import DATA, INTRANET, SampleHost
from search.ecosystems import manifest_at
from search.inspection.inspector import Inspector
from search.models import ChangedSecret
from search.store.writer import Writer
from search.values.fingerprint import Fingerprinter
from search.values.inspection import secrets_among
from search.values.record import Record, Refusal, Status
from search.values.times import DAY_SECONDS, now
from search.values.urls import parse_url

_ALL_CHANGED, _PARTLY_CHANGED = "tools/mailer.ini", "jobs/sync.py"
# What comes before the 32 bytes of an Ed25519 key in PKCS #8.
_KEY_PREFIX = bytes.fromhex("302e020100300506032b657004220420")
_random = random.SystemRandom()


def add_inspected(taken_hosts: Collection[str]) -> None:
    """Add the files. Two then go: one had only a secret that was changed, and one had another."""
    inspector, writer = Inspector(), Writer()
    records = {path: inspected_record(site, path, data, inspector) for site, path, data in _files()}
    records = {path: each for path, each in records.items() if each.url.host not in taken_hosts}
    writer.write(records.values())
    writer.finish()
    gone = [records[path] for path in (_ALL_CHANGED, _PARTLY_CHANGED) if path in records]
    if (changed := records.get(_ALL_CHANGED)) and changed.inspection:
        for secret in secrets_among(changed.inspection.evidence):
            ChangedSecret.objects.create(fingerprint=secret.fingerprint or b"", who=ANALYST)
    writer = Writer()
    writer.write(replace(each, status=Status.GONE, refusal=Refusal.MISSING) for each in gone)
    writer.finish()


def remove_marks() -> None:
    ChangedSecret.objects.filter(who=ANALYST).delete()


def _files() -> list[tuple[SampleHost, str, bytes]]:
    mail, database = _password(), _password()
    key_id = "AKIA" + _mixed(string.ascii_uppercase, "234567", 16)
    aws = f'aws_access_key_id = "{key_id}"\naws_secret_access_key = "{_password(40)}"\n'
    settings = f"const config = {{}};\n\n{aws}\nmodule.exports = config;\n"
    site = {
        "index.html": "<!doctype html><title>Intranet</title>\n",
        "config/prod.js": settings,
        ".env": f"DB_HOST=db.internal\nDB_PASSWORD={database}\nSMTP_PASSWORD={mail}\n",
        "tls/site.pem": _private_key(),
        **{f"pages/{number}.html": f"<p>Page {number}</p>\n" for number in range(1, 25)},
    }
    rows = "".join(f"INSERT INTO orders VALUES ({n}, 'Item {n}', {n * 7});\n" for n in range(40))
    dump = f"CREATE TABLE orders (id int, item text, total int);\n{rows}"
    job = f'import psycopg\n\nSMTP_PASSWORD = "{mail}"\nDB_PASSWORD = "{database}"\n'
    return [
        (INTRANET, "releases/site-2.4.tar.gz", _tar(site)),
        (INTRANET, _ALL_CHANGED, f"[smtp]\nhost = mail.internal\npassword = {mail}\n".encode()),
        (INTRANET, "wiki/.env", b"APP_ENV=production\nDB_PASSWORD=\nSMTP_PASSWORD=\n"),
        (DATA, _PARTLY_CHANGED, job.encode()),
        (DATA, "jobs/upload.py", f"import boto3\n\n{aws}".encode()),
        (DATA, "open/notes.txt", dump.encode()),
        (DATA, "open/backup-june.zip", _locked_zip("june/accounts.xlsx")),
    ]


def _mixed(letters: str, digits: str, length: int) -> str:
    """Letters and digits in turn, which can never spell a word that marks a placeholder."""
    return "".join(each + _random.choice(digits) for each in _random.sample(letters, length // 2))


def _password(length: int = 24) -> str:
    return _mixed(string.ascii_letters, string.digits, length)


def _private_key() -> str:
    body = base64.b64encode(_KEY_PREFIX + _random.randbytes(32)).decode()
    return "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n".format("PRIVATE KEY", body)


def _tar(members: Mapping[str, str]) -> bytes:
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w:gz") as archive:
        for path, text in members.items():
            member = tarfile.TarInfo(path)
            member.size = len(data := text.encode())
            archive.addfile(member, io.BytesIO(data))
    return output.getvalue()


def _locked_zip(path: str) -> bytes:
    """Return a zip whose last member says that it is encrypted."""
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr("README.txt", "Ask the office for the password.\n")
        archive.writestr(path, _random.randbytes(4096))
        archive.getinfo(path).flag_bits |= 1
    return output.getvalue()


def inspected_record(site: SampleHost, path: str, data: bytes, inspector: Inspector) -> Record:
    today = now()
    record = Record(
        url=parse_url(site.url).child(path.encode()),
        facts=site.facts,
        first_seen=today - 300,
        last_seen=today,
        modified=today - DAY_SECONDS,
        is_measured=True,
        is_answer=True,
        is_sample=True,
    )
    fingerprinter = Fingerprinter()
    fingerprinter.update(data)
    record.hashes, record.size, record.mime = fingerprinter.result(record.url.name)
    record.set_inspection(inspector.inspect([data], kind=manifest_at(f"/{path}")))
    return record
