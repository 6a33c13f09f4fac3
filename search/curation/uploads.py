"""Importing a file that staff uploaded, as a job."""

import re
import tempfile
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.urls import reverse

from search.ingest.context import Context
from search.ingest.run import Outcome, ingest_stream
from search.jobs import queue
from search.jobs.registry import Failed, Run, task
from search.models import Job, Upload
from search.store.audit import record
from search.values.text import counted, printable
from search.values.times import DateOrder
from search.values.urls import parse_url

_PIECE_BYTES = 2**20
_MAX_REPORT_LINES = 1000
_LINES_ON_JOB_PAGE = 10
# The readers' messages name the command's options, which are fields of the form here.
_FIELDS = {
    "--base-url": "“Base URL”",
    "--strip-prefix": "“Strip prefix”",
    "--format": "“Format”",
    "--encoding": "“Encoding”",
    "--date-order dmy or mdy": "“Date order”",
    "--date-order": "“Date order”",
}
_FLAG = re.compile(f"(?<= )(?:{'|'.join(_FIELDS)})")


def queue_upload(user: Any, file: UploadedFile[bytes], dry_run: bool, **options: object) -> Job:
    """Store the file until a worker has imported it. The options are those of `Context`."""
    with transaction.atomic():
        upload = Upload.objects.create(name=printable(file.name or "")[:255], user=user)
        as_text = {name: str(value) for name, value in options.items() if value}
        return queue.enqueue_with_input(
            import_upload,
            iter(lambda: file.read(_PIECE_BYTES), b""),
            arguments={
                "upload": upload.pk,
                "dry_run": dry_run,
                "options": as_text,
                "who": str(user),
            },
            title=f"Import {upload.name}",
            user=user,
            link=reverse("admin:search_upload_change", args=[upload.pk]),
        )


@task("import-upload", threads=2)
def import_upload(run: Run) -> str:
    arguments = run.job.arguments
    upload = Upload.objects.filter(id=arguments["upload"]).first()
    if upload is None:
        raise Failed("The upload was deleted before it was imported.")
    lines: list[str] = []
    left_out = 0

    def log(message: str) -> None:
        nonlocal left_out
        if len(lines) < _MAX_REPORT_LINES:
            lines.append(printable(_FLAG.sub(lambda flag: _FIELDS[flag[0]], message)))
        else:
            left_out += 1

    options = dict(arguments["options"])
    for name, parse in (("base_url", parse_url), ("date_order", DateOrder)):
        if name in options:
            options[name] = parse(options[name])
    outcome = _import(run, upload.name, Context(log, started=run.job.created, **options))

    summary = f"{outcome}{' (dry run: nothing stored)' * arguments['dry_run']}"
    summary += f"; {outcome.hidden:,} of them hidden by suppressions" * bool(outcome.hidden)
    summary += "; the file could not be read to its end" * bool(outcome.unreadable)
    summary += f"; {counted(outcome.gaps, 'gap')}, named below" * bool(outcome.gaps)
    report = _first(lines, _MAX_REPORT_LINES, left_out)
    Upload.objects.filter(id=upload.pk).update(summary=summary, report=report)
    record(arguments["who"], "imported", upload.name, {"result": (None, summary)})
    result = f"{summary}\n{_first(lines, _LINES_ON_JOB_PAGE, left_out)}".strip()
    if outcome.unreadable or (outcome.rejected and not outcome.counts.total):
        raise Failed(result)
    return result


def _first(lines: list[str], count: int, left_out: int) -> str:
    more = len(lines[count:]) + left_out
    return "\n".join(lines[:count] + [f"And {more:,} more."] * bool(more))


def _import(run: Run, name: str, context: Context) -> Outcome:
    with tempfile.TemporaryFile() as file:
        file.writelines(queue.read_input(run.job))
        size = file.tell()
        file.seek(0)

        def progress(rows: int) -> None:
            if rows % 500 == 0:
                run.set_progress(f"{rows:,} rows read", file.tell(), size)
                run.stop_if_asked()

        dry_run = run.job.arguments["dry_run"]
        return ingest_stream(name, file, context, dry_run=dry_run, progress=progress)
