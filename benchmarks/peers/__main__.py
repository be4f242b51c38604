"""The same conversation on each side. Run: python -m benchmarks.peers PYTHON

PYTHON is a Python 3.14. Every side runs on it, and the peers have an environment of their own.
"""

import argparse
import subprocess
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import platformdirs

from benchmarks.peers.instant_api import InstantApi
from benchmarks.peers.side import ROOT, Side

HERE = Path(__file__).parent
SIDES = ("floor", "tenure", "langgraph:history", "langgraph:trimmed", "langgraph:lean", "flux")
MARKS = (10, 100, 1_000)
MEASURED_TURNS, COLD_STARTS = 25, 3


def measure(sides: list[Side], mark: int, caps: argparse.Namespace) -> list[Side]:
    """Prints a row for each, and returns those that reached the mark within the caps."""
    measured, reached = min(MEASURED_TURNS, mark // 2), []
    for side in sides:
        while side.turns < mark - measured:
            side.take_turn()
            if side.spent > caps.seconds or side.stored() > caps.gigabytes * 1e9:
                figures = f"{side.spent:.0f} s and {side.stored() / 1e6:.0f} MB"
                print(f"{side.name:<18}{side.turns:>6}  stopped at a cap, after {figures}")
                side.stop()
                break
        else:
            reached.append(side)
    # The sides alternate, so that noise on the machine falls on them all.
    turns = [[side.take_turn() for side in reached] for _ in range(measured)]
    for side in reached:
        side.stop()
    sizes = [(side.stored(), side.peak) for side in reached]
    starts = [[side.resume_cold() for side in reached] for _ in range(COLD_STARTS)]
    for place, (side, (stored, peak)) in enumerate(zip(reached, sizes, strict=True)):
        turn, cold = (median(each[place] for each in rounds) for rounds in (turns, starts))
        figures = f"{turn * 1000:>10.1f}{cold:>14.2f}{stored / 1e6:>12.2f}{peak / 1e6:>10.0f}"
        print(f"{side.name:<18}{mark:>6}{figures}", flush=True)
    return reached


def environment(python: str, name: str, *requirements: str | Path) -> str:
    """The interpreter of an environment that is made once, and brought up to date."""
    folder = platformdirs.user_cache_path("tenure", appauthor=False) / name
    if not folder.exists():
        subprocess.run([python, "-m", "venv", folder], check=True)
    install = ["-m", "pip", "install", "--quiet", *requirements]
    subprocess.run([folder / "bin/python", *install], check=True)
    return str(folder / "bin/python")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--seconds", type=int, default=120, help="the cap on each side's time")
    parser.add_argument("--gigabytes", type=float, default=2, help="the cap on each side's disk")
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=SIDES)
    given = parser.parse_args()
    theirs = environment(given.python, "peers", "-r", HERE / "requirements.txt")
    ours = environment(given.python, "benchmarked", "-c", ROOT / "constraints.txt", "-e", ROOT)
    server = ThreadingHTTPServer(("127.0.0.1", 0), InstantApi)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(
        f"{'':<18}{'turn':>6}{'ms a turn':>10}{'cold resume s':>14}{'MB stored':>12}{'peak MB':>10}"
    )
    api = f"http://127.0.0.1:{server.server_port}"
    with TemporaryDirectory(prefix="tenure-peers-") as folder:
        sides = [
            Side(
                name,
                ours if name in ("floor", "tenure") else theirs,
                Path(folder, str(number)),
                api,
            )
            for number, name in enumerate(given.sides)
        ]
        for mark in MARKS:
            sides = measure(sides, mark, given)


if __name__ == "__main__":
    main()
