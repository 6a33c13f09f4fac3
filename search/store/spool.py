"""Hold records on disk until their source has ended, as there may be millions of them."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby

from search.values.record import Record
from search.values.urls import Url


class Spool:
    def __init__(self) -> None:
        # With no name, SQLite makes a private temporary file, and only once its cache is full.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(
            "CREATE TABLE spool (url TEXT, record BLOB); CREATE INDEX by_url ON spool (url)"
        )

    def add(self, records: Iterable[Record]) -> None:
        rows = ((str(record.url), pickle.dumps(record)) for record in records)
        self._database.executemany("INSERT INTO spool VALUES (?, ?)", rows)

    def __contains__(self, url: Url) -> bool:
        found = self._database.execute("SELECT 1 FROM spool WHERE url = ? LIMIT 1", [str(url)])
        return found.fetchone() is not None

    def drain(self, batch_size: int) -> Iterator[list[Record]]:
        """Yield the records in batches that keep those of each URL together and in order."""
        batch: list[Record] = []
        rows = self._database.execute("SELECT url, record FROM spool ORDER BY url, rowid")
        for _, group in groupby(rows, lambda row: row[0]):
            if len(batch) >= batch_size:
                yield batch
                batch = []
            batch += (pickle.loads(record) for _, record in group)
        yield batch
        self._database.close()
