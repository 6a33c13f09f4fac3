"""A throwaway OpenSearch cluster on loopback, from a conda environment that holds `opensearch`."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from opensearchpy import OpenSearch

from benchmarks.servers import USER, free_port, own_folder, wait_for_port


class Node:
    def __init__(self, prefix: Path, home: Path, java_options: str) -> None:
        self._home, self.port, self.transport_port = home, free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings: dict[str, object] = {
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": self.transport_port,
            "node.name": self.port,
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        self._environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(prefix.resolve() / "lib" / "jvm"),
            "OPENSEARCH_JAVA_OPTS": java_options,
            "OPENSEARCH_TMPDIR": str(home / "tmp"),
        }
        _make_home(prefix.resolve() / "libexec" / "opensearch", home)

    def start(self) -> None:
        options = (f"-E{name}={value}" for name, value in self.settings.items())
        with (self._home / "console.log").open("a") as log:
            self._process = subprocess.Popen(
                [self._home / "bin" / "opensearch", *options],
                user=USER,
                cwd=self._home,
                env=self._environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def wait(self) -> None:
        wait_for_port(self.port, self._process, "OpenSearch")

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()


@contextmanager
def opensearch_cluster(prefix: Path, java_options: str, size: int = 1) -> Iterator[list[Node]]:
    """Yields its nodes once they have all joined."""
    with ExitStack() as stack:
        homes = [stack.enter_context(own_folder("opensearch")) for _ in range(size)]
        nodes = [Node(prefix, home, java_options) for home in homes]
        together = {
            "discovery.seed_hosts": ",".join(f"127.0.0.1:{n.transport_port}" for n in nodes),
            "cluster.initial_cluster_manager_nodes": ",".join(str(n.port) for n in nodes),
        }
        for node in nodes:
            node.settings |= together if size > 1 else {"discovery.type": "single-node"}
            node.start()
            stack.callback(node.kill)
        for node in nodes:
            node.wait()
        ready = {
            "wait_for_nodes": size,
            "wait_for_status": "green",
            "cluster_manager_timeout": "2m",
        }
        for node in nodes:
            OpenSearch(node.url, timeout=130).cluster.health(params=ready)
        yield nodes


def _make_home(installed: Path, home: Path) -> None:
    """A node wants a home that it can write to, with a folder for plugins."""
    for name in ("bin", "config"):
        shutil.copytree(installed / name, home / name)
    for name in ("agent", "lib", "modules"):
        shutil.copytree(installed / name, home / name, copy_function=_link_or_copy)
    for name in ("plugins", "logs", "data", "tmp"):
        (home / name).mkdir()
    if USER:
        for name in ("config", "logs", "data", "tmp"):
            shutil.chown(home / name, USER)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)
