"""Times the search function in a process of its own, since Django serves one database at a time.

It reads a search from each line of standard input, and writes a line with the answer.
"""

import json
import os
import sys
import time

import django


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "filesearch.settings"
    django.setup()
    from search.backends import notices
    from search.backends.searches import search
    from search.query.errors import TooSlow
    from search.query.reader import read_query

    for line in sys.stdin:
        text, sort, skip = json.loads(line)
        began, cursor, urls, count = time.perf_counter(), "", [], -1
        try:
            if skip:
                last = search(read_query(text), sort=sort, skip=skip - 1, limit=1)
                began, cursor = time.perf_counter(), last.next_cursor or ""
            results = search(read_query(text), sort=sort, cursor=cursor)
            urls = [str(record.url) for record in results.records]
            count = results.count + (not results.count_is_exact)
        except TooSlow:
            pass
        if notices.current():
            sys.exit(f"{text}: {notices.current()}")
        print(json.dumps([(time.perf_counter() - began) * 1000, urls, count, cursor]), flush=True)


if __name__ == "__main__":
    main()
