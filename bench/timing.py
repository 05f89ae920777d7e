"""Runs queries on engines, and notes their times, rows and memory."""

import sys
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

import answers
import engines
import processes

START_UP_QUERY = "SELECT k, count(*) FROM (VALUES (1), (2), (1)) AS t(k) GROUP BY k"


@dataclass
class Outcome:
    seconds: dict[int, float] = field(default_factory=dict)
    rows: dict[int, list[answers.Row]] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    peak_bytes: int = 0
    start_up: float = 0


def writes(sql: str) -> bool:
    return sql.startswith("COPY")


class Runner:
    """One engine at work. A failed statement ends chert's script, so the next gets a new process."""

    def __init__(self, name: str, setup: engines.Setup, tables: dict[str, Path], cpu: bool) -> None:
        self.name, self.setup, self.tables, self.cpu = name, setup, tables, cpu
        self.outcome = Outcome()
        self.stack = ExitStack()

    def start(self) -> None:
        self.engine = self.stack.enter_context(engines.start(self.name, self.setup))
        self.peak = self.stack.enter_context(processes.Peak(self.engine.pids, bool(self.setup.memory)))
        for table, path in self.tables.items():
            self.engine.add_view(table, path)

    def close(self) -> None:
        self.stack.close()

    def run(self, number: int, sql: str, is_last: bool) -> None:
        """Runs a query once. Its best time counts, and the rows of its last run."""
        outcome = self.outcome
        if number in outcome.errors:
            return
        if self.engine.process.poll() is not None:
            self.close()
            self.start()
        try:
            seconds, rows = self.timed(sql)
            outcome.seconds[number] = min(seconds, outcome.seconds.get(number, seconds))
            if is_last:  # A later query checks what a COPY wrote.
                outcome.rows[number] = [] if writes(sql) else self.engine.typed(sql, rows)
        except engines.QueryError as error:
            outcome.errors[number] = "\n    ".join(str(error).strip().splitlines()[:12])
        if is_last or number in outcome.errors:
            outcome.peak_bytes = max(outcome.peak_bytes, self.peak.bytes())

    def timed(self, sql: str) -> tuple[float, list[answers.Row]]:
        if not self.cpu:
            return self.engine.run(sql)
        before = processes.cpu_seconds(self.engine.pids)
        _, rows = self.engine.run(sql)
        return processes.cpu_seconds(self.engine.pids) - before, rows


def measure(
    work: dict[str, dict[int, str]], setup: engines.Setup, tables: dict[str, Path], runs: int, cpu: bool
) -> dict[str, Outcome]:
    """Keeps all the engines started, and has each make one run of a query before any makes the next."""
    print(f"running {', '.join(work)}", file=sys.stderr)
    with ExitStack() as stack:
        runners = [stack.enter_context(closing(Runner(name, setup, tables, cpu))) for name in work]
        for runner in runners:
            runner.start()
        for number in next(iter(work.values())):
            for run in range(1, runs + 1):
                for runner in runners:
                    runner.run(number, work[runner.name][number], run == runs)
    return {runner.name: runner.outcome for runner in runners}


def start_up_seconds(name: str, setup: engines.Setup) -> float:
    start = time.perf_counter()
    with engines.start(name, setup) as engine:
        engine.run(START_UP_QUERY)
    return time.perf_counter() - start
