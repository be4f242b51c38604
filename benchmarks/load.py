"""What do 10,000 waiting sessions cost `tenure serve`? Run: python -m benchmarks.load (on Linux)"""

import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import ANALYST, scratch_tenure
from tenure.api.in_process import InProcess
from tenure.client import Client
from tenure.sessions.change import Change

WAITING, SECONDS = 10_000, 20


def _wait_for_a_person(change: Change) -> None:
    change.open_gate("pause", {"name": "review"})


def idle_server(home: Path) -> tuple[int, float]:
    """Its threads, and its share of one core."""
    command = [sys.executable, "-m", "tenure_cli", "serve", "--port", "0"]
    environment = os.environ | {"TENURE_HOME": str(home), "TENURE_EMBEDDINGS": "none"}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        process = Path("/proc", str(server.pid))

        def nanoseconds() -> int:
            return sum(
                int(file.read_text().split()[0]) for file in process.glob("task/*/schedstat")
            )

        assert server.stdout
        server.stdout.readline()
        time.sleep(3)
        before = nanoseconds()
        time.sleep(SECONDS)
        figures = len(list(process.glob("task/*"))), (nanoseconds() - before) / 1e9 / SECONDS
        server.terminate()
    return figures


def main() -> None:
    print(f"{'waiting':>8}{'threads':>9}{'% of a core':>13}{'reads for the inbox':>21}")
    for count in (10, WAITING):
        with scratch_tenure() as (tenure, table):
            for number in range(count):
                session = tenure.sessions.start(ANALYST, f"scope {number % 100}")
                tenure.log.update(session.id, _wait_for_a_person)
            table.counts.clear()
            Client(transport=InProcess(tenure)).sessions.list(waiting=True, limit=50)
            reads = table.counts["reads"]
            threads, share = idle_server(tenure.settings.home)
        print(f"{count:>8,}{threads:>9}{share * 100:>13.2f}{reads:>21}")


if __name__ == "__main__":
    main()
