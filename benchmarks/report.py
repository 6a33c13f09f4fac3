"""Format the results of `benchmarks.scale` as Markdown tables and a plot."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, median

import matplotlib
from matplotlib.figure import Figure

from benchmarks.query_types import QUERY_TYPES
from benchmarks.workbench import LOOKUP_HASHES, PLAIN_PAGE

PEER, CLUSTER = "Peer", "Cluster"
DATABASES = ("SQLite", "PostgreSQL")
# Every search is well formed, so there is no other reason to refuse one.
_OUT_OF_TIME = "400"

Times = dict[str, dict[str, list[float]]]
"""The milliseconds of each round, by query type and then by system."""


@dataclass
class Figures:
    main_size: str = ""
    """The corpus size at which pages are timed. Sizes are strings, since they are JSON keys."""
    imports: list[tuple[int, dict[str, float]]] = field(default_factory=list)
    """The rows of each step, and each system's seconds."""
    import_megabytes: dict[str, list[float]] = field(default_factory=dict)
    export_megabytes: dict[str, float] = field(default_factory=dict)
    disk_bytes: dict[str, dict[str, int]] = field(default_factory=dict)
    searches: dict[str, Times] = field(default_factory=dict)
    pages: Times = field(default_factory=dict)
    workbench: dict[str, dict[str, float]] = field(default_factory=dict)
    lookups: dict[str, tuple[float, float]] = field(default_factory=dict)
    under_load: dict[str, dict[str, int]] = field(default_factory=dict)
    """How often each HTTP status was the answer."""
    faults: list[str] = field(default_factory=list)

    @property
    def products(self) -> list[str]:
        return [name for name in (*DATABASES, CLUSTER) if name in self.disk_bytes[self.main_size]]

    @property
    def systems(self) -> list[str]:
        return [PEER, *self.products]

    def time(self, size: str, kind: str, system: str) -> float:
        return median(self.searches[size][kind][system])

    def mean(self, size: str, system: str) -> float:
        return geometric_mean(self.time(size, kind, system) for kind in self.searches[size])

    def rate(self, system: str, steps: slice = slice(None)) -> float:
        imports = self.imports[steps]
        return sum(rows for rows, _ in imports) / sum(seconds[system] for _, seconds in imports)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["--:"] * (len(headings) - 1)]
    filled = ([*cells, *[""] * (len(headings) - len(cells))] for cells in [headings, rule, *rows])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in filled)


def _millions(size: str) -> str:
    return f"{int(size) / 1e6:g} million"


def tables(figures: Figures) -> str:
    return "\n\n".join(table(figures) for table in (_summary, _query_types, _workbench))


def _workbench(f: Figures) -> str:
    rows = [
        [
            name.capitalize(),
            *(f"{t[name]:.0f} ms ({t[name] / t[PLAIN_PAGE]:.1f})" for t in f.workbench.values()),
        ]
        for name in f.workbench[DATABASES[0]]
    ]
    lookups = (f"{whole:.1f} s ({whole / singly:.3f})" for whole, singly in f.lookups.values())
    return _table(
        ["Page", *f.products],
        [*rows, [f"Lookup of {LOOKUP_HASHES:,}, against single searches", *lookups]],
    )


def _summary(f: Figures) -> str:
    first, *_, last = [*f.searches] * 2
    main, kinds = f.main_size, list(f.searches[f.main_size])

    def row(measure: str, cell: Callable[[str], str], peer: str = "") -> list[str]:
        return [measure, peer, *map(cell, f.products)]

    def on_databases(measure: str, cell: Callable[[str], str], peer: str = "") -> list[str]:
        return [measure, peer, *map(cell, DATABASES)]

    def beside_peer(measure: str, figure: Callable[[str], float], form: str) -> list[str]:
        def cell(system: str) -> str:
            return f"{form.format(figure(system))} ({figure(system) / figure(PEER):.2f})"

        return row(measure, cell, form.format(figure(PEER)))

    def too_slow(system: str) -> str:
        return str(
            sum(f.time(main, s, system) > max(100, 10 * f.time(main, s, PEER)) for s in kinds)
        )

    def growth(system: str) -> str:
        flat = [kind.name for kind in QUERY_TYPES if kind.must_stay_flat]
        return f"{max(f.time(last, s, system) / f.time(first, s, system) for s in flat):.2f}"

    def slowest(system: str) -> str:
        return f"{max(max(f.searches[last][kind][system]) for kind in kinds) / 1000:.1f} s"

    def among_clients(system: str, counts: Callable[[str], bool]) -> str:
        statuses = f.under_load[system]
        return f"{sum(n for s, n in statuses.items() if counts(s))} of {sum(statuses.values()):,}"

    def import_slowdown(system: str) -> str:
        return f"{f.rate(system, slice(-1, None)) / f.rate(system, slice(1)):.2f}"

    def page(system: str) -> str:
        return f"{geometric_mean(median(times[system]) for times in f.pages.values()):.1f} ms"

    def search(size: str) -> list[str]:
        return beside_peer(f"Search at {_millions(size)}", lambda e: f.mean(size, e), "{:.1f} ms")

    def disk(size: str) -> list[str]:
        measure = f"Disk at {_millions(size)}, bytes a row"
        return beside_peer(measure, lambda e: f.disk_bytes[size][e] / int(size), "{:.0f}")

    rows = [
        *map(search, f.searches),
        row(f"Whole page over HTTP at {_millions(main)}", page),
        row(f"Query types over both 100 ms and 10 times the peer, at {_millions(main)}", too_slow),
        on_databases(
            "Most growth of a hash, host, rare-name or deep-page search", growth, growth(PEER)
        ),
        on_databases(f"Slowest single search at {_millions(last)}", slowest, slowest(PEER)),
        beside_peer("Import, rows a second", f.rate, "{:,.0f}"),
        on_databases(
            "Rate of the last million over that of the first",
            import_slowdown,
            import_slowdown(PEER),
        ),
        on_databases("Memory of `ingest`", lambda e: f"{max(f.import_megabytes[e]):.0f} MB"),
        on_databases("Memory of a full export", lambda e: f"{f.export_megabytes[e]:.0f} MB"),
        *map(disk, f.disk_bytes),
        on_databases(
            "Errors, for 16 clients during an import",
            lambda e: among_clients(e, lambda status: status not in ("200", _OUT_OF_TIME)),
        ),
        on_databases(
            "Their searches that ran out of time",
            lambda e: among_clients(e, lambda status: status == _OUT_OF_TIME),
        ),
    ]
    return _table(["Measure", *f.systems], rows)


def _query_types(f: Figures) -> str:
    last = list(f.searches)[-1]
    rows = (
        [
            kind,
            *(f"{f.time(f.main_size, kind, system):.1f}" for system in f.systems),
            " / ".join(f"{median(f.pages[kind][system]):.0f}" for system in f.products),
            " / ".join(f"{f.time(last, kind, system):.0f}" for system in f.systems),
        ]
        for kind in f.searches[f.main_size]
    )
    return _table(["Query type", *f.systems, "As a page", f"At {_millions(last)}"], rows)


def plot(figures: Figures, path: Path) -> None:
    flat = [kind.name for kind in QUERY_TYPES if kind.must_stay_flat]
    panels = {
        "All query types": [kind.name for kind in QUERY_TYPES],
        "Hash, host, rare name and deep page": flat,
    }
    millions = [int(size) / 1e6 for size in figures.searches]
    drawing = Figure(figsize=(9, 3.6), layout="constrained")
    all_axes = drawing.subplots(1, 2, sharey=True, squeeze=False)[0]
    for axes, (title, kinds) in zip(all_axes, panels.items(), strict=True):
        for system, marker in zip(figures.systems, "so^d", strict=False):
            means = [
                geometric_mean(figures.time(size, kind, system) for kind in kinds)
                for size in figures.searches
            ]
            axes.plot(millions, means, marker=marker, label=system)
        axes.set(title=title, xlabel="Millions of observations", xticks=millions)
        axes.grid(alpha=0.3)
    all_axes[0].set(ylabel="Milliseconds, geometric mean", ylim=(0, None))
    all_axes[1].legend()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fixed"}):
        drawing.savefig(path, metadata={"Date": None, "Creator": None})
