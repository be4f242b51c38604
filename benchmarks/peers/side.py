"""One side of the comparison: a process that takes a turn when it is asked to."""

import json
import os
import secrets
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).parents[2]


@dataclass
class Side:
    name: str
    python: str
    folder: Path
    api: str
    turns: int = 0
    spent: float = 0
    peak: int = 0
    _process: subprocess.Popen[str] | None = None
    _key: str = field(default_factory=lambda: secrets.token_hex(32))

    def take_turn(self) -> float:
        """Its seconds, by the side's own clock."""
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        self.turns += 1
        print(self.turns, file=process.stdin, flush=True)
        if not (line := process.stdout.readline()):
            raise SystemExit(f"{self.name} failed:\n{self._errors.read_text()[-2000:]}")
        seconds, self.peak = json.loads(line)
        self.spent += seconds
        return float(seconds)

    def resume_cold(self) -> float:
        """Seconds from starting a new process to its first answer."""
        started = time.perf_counter()
        self.take_turn()
        seconds = time.perf_counter() - started
        self.stop()
        return seconds

    def stop(self) -> None:
        if process := self._process:
            process.communicate()
        self._process = None

    def stored(self) -> int:
        return sum(file.stat().st_size for file in self.folder.rglob("*") if file.is_file())

    @property
    def _errors(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}.log")

    def _start(self) -> subprocess.Popen[str]:
        self.folder.mkdir(exist_ok=True)
        environment = os.environ | {
            "PYTHONPATH": str(ROOT),
            # A cold start loads compiled modules, as it does on any machine in use.
            "PYTHONDONTWRITEBYTECODE": "",
            "ANTHROPIC_BASE_URL": self.api,
            "ANTHROPIC_API_KEY": "stand-in",
            "LANGSMITH_TRACING": "false",
            "FLUX_DATABASE_URL": f"sqlite:///{self.folder}/flux.db",
            "FLUX_LOG_LEVEL": "ERROR",
            "FLUX_SECURITY__ENCRYPTION__ENCRYPTION_KEY": self._key,
        }
        command = [self.python, "-m", "benchmarks.peers.conversation", self.name, str(self.folder)]
        with self._errors.open("w") as errors:
            return subprocess.Popen(
                command,
                cwd=self.folder,
                env=environment,
                text=True,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
