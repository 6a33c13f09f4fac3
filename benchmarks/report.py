"""Format the results of `benchmarks.scale` as Markdown tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean, median

from benchmarks.product import INCOMPLETE
from benchmarks.workbench import LOOKUP_HASHES, PLAIN_PAGE

PEER, CLUSTER = "Peer", "Cluster"
DATABASES = ("SQLite", "PostgreSQL")
EXPORT_FORMATS = ("jsonl", "csv")
# Every search is well formed, so there is no other reason to refuse one.
_OUT_OF_TIME = "400"

BySystem = dict[str, float]
Times = dict[str, dict[str, list[float]]]
"""The milliseconds of each round, by query type and then by system."""


def released(name: str) -> str:
    return f"{name}, released"


@dataclass
class Figures:
    rows: int = 0
    contents: str = ""
    first_import: BySystem = field(default_factory=dict)
    """In rows a second, like `later_import` and `exports`."""
    later_import: BySystem = field(default_factory=dict)
    import_megabytes: BySystem = field(default_factory=dict)
    exports: dict[str, dict[str, float]] = field(default_factory=dict)
    export_megabytes: BySystem = field(default_factory=dict)
    disk_bytes: dict[str, int] = field(default_factory=dict)
    searches: Times = field(default_factory=dict)
    pages: Times = field(default_factory=dict)
    workbench: dict[str, dict[str, float]] = field(default_factory=dict)
    lookups: BySystem = field(default_factory=dict)
    under_load: dict[str, dict[str, int]] = field(default_factory=dict)
    """How often each HTTP status was the answer."""
    faults: list[str] = field(default_factory=list)

    @property
    def products(self) -> list[str]:
        return list(self.workbench)


def _means(times: Times) -> BySystem:
    """Return the geometric mean of each query type's median."""
    [systems, *_] = times.values()
    return {name: geometric_mean(median(each[name]) for each in times.values()) for name in systems}


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["--:"] * (len(headings) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headings, rule, *rows])


def tables(f: Figures) -> str:
    parts = [
        f"{f.rows:,} files, with {f.contents}.",
        _table(["Against the peer", PEER, *f.products], _against_peer(f)),
        _table(["Against the release", *DATABASES], _against_release(f)),
        _table(["Limits", *DATABASES], _limits(f)),
        _table(["Page", *f.products], _other_pages(f)),
        _table(["Search / page, in ms", PEER, *f.products], _query_types(f)),
    ]
    return "\n\n".join(parts)


def _against_peer(f: Figures) -> Iterator[list[str]]:
    for measure, values, form in (
        ("Search", _means(f.searches), "{:.1f} ms"),
        ("Whole page with facets", _means(f.pages), "{:.1f} ms"),
        ("First import, rows a second", f.first_import, "{:,.0f}"),
        ("Later import, rows a second", f.later_import, "{:,.0f}"),
        ("Disk, bytes a row", _per_row(f), "{:.0f}"),
    ):
        cells = (f"{form.format(values[p])} ({values[p] / values[PEER]:.2f})" for p in f.products)
        yield [measure, form.format(values[PEER]), *cells]


def _per_row(f: Figures) -> BySystem:
    return {name: size / f.rows for name, size in f.disk_bytes.items()}


def _against_release(f: Figures) -> Iterator[list[str]]:
    def row(measure: str, values: Mapping[str, float], form: str) -> list[str]:
        def cell(name: str) -> str:
            ours, old = values[name], values.get(released(name))
            return form.format(ours) + (f" / {form.format(old)} ({ours / old:.2f})" if old else "")

        return [measure, *map(cell, DATABASES)]

    yield row("Whole page with facets, ms", _means(f.pages), "{:.0f}")
    for kind in EXPORT_FORMATS:
        rates = {name: each[kind] for name, each in f.exports.items()}
        yield row(f"Export as `{kind}`, rows a second", rates, "{:,.0f}")
    yield row(f"Lookup of {LOOKUP_HASHES:,} hashes, seconds", f.lookups, "{:.1f}")
    yield row("Disk, bytes a row", _per_row(f), "{:.0f}")


def _limits(f: Figures) -> Iterator[list[str]]:
    def among_clients(counts: Callable[[str], bool]) -> Iterator[str]:
        for statuses in f.under_load.values():
            some = sum(n for status, n in statuses.items() if counts(status))
            yield f"{some} of {sum(statuses.values()):,}"

    for what, megabytes in (("`ingest`", f.import_megabytes), ("an export", f.export_megabytes)):
        yield [f"Memory of {what}", *(f"{megabytes[name]:.0f} MB" for name in DATABASES)]
    late, partial = _OUT_OF_TIME, str(INCOMPLETE)
    yield ["16 clients during an import: searches out of time", *among_clients(late.__eq__)]
    yield ["Their pages with facets out of time", *among_clients(partial.__eq__)]
    yield ["Their errors", *among_clients(lambda status: status not in ("200", late, partial))]


def _other_pages(f: Figures) -> Iterator[list[str]]:
    for name in f.workbench[DATABASES[0]]:
        cells = (f"{t[name]:.0f} ms ({t[name] / t[PLAIN_PAGE]:.1f})" for t in f.workbench.values())
        yield [name.capitalize(), *cells]


def _query_types(f: Figures) -> Iterator[list[str]]:
    for kind, times in f.searches.items():
        both = ((median(times[name]), median(f.pages[kind][name])) for name in [PEER, *f.products])
        yield [kind, *(f"{search:.1f} / {page:.0f}" for search, page in both)]
