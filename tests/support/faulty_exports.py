"""Run the `filesearch` command with two more export formats: `endless` and `failing`."""

import itertools
import os

import django

from filesearch.cli import main


def endless(records):
    return itertools.repeat("https://files.example.org/a\n")


def failing(records):
    yield from itertools.islice(endless(records), 1000)
    raise RuntimeError("The export failed on purpose.")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "filesearch.settings"
    django.setup()
    from search import output
    from search.site.middleware import slow_readers
    from search.web import downloads

    for lines in (endless, failing):
        output.FORMATS[lines.__name__] = lines
        downloads._FILE_TYPES[lines.__name__] = downloads._FILE_TYPES["urls"]
    slow_readers.STALL_SECONDS = 1
    main()
