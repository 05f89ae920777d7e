"""Times a suite of queries on chert and its peers, and checks every answer against DuckDB's."""

import argparse
import os
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import answers
import chart
import data
import engines
import pgo
import timing
from timing import Outcome

ENGINES = ["chert", "workers", "duckdb", "datafusion", "spark"]


def parse_arguments() -> argparse.Namespace:
    def numbers(text: str) -> list[int]:
        ranges = [part.split("-") for part in text.split(",")]
        return [number for ends in ranges for number in range(int(ends[0]), int(ends[-1]) + 1)]

    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("--suite", choices=["tpch", "tpcds", *data.OWN_SUITES], default="tpch")
    add("--scale", type=float, default=1, help="scale factor (default 1)")
    add(
        "--engines",
        default="chert,duckdb,spark",
        help=f"from {','.join(ENGINES)}; workers is chert on two 1-core workers",
    )
    add("--queries", type=numbers, help="such as 1,6,10-12 (default all)")
    add("--runs", type=int, default=3, help="runs of each query, of which the best counts (default 3)")
    add("--data", type=Path, help="folder of <table>.parquet and q/NN.sql, generated if it is missing")
    add("--conf", action="append", default=[], metavar="KEY=VALUE", help="a setting for chert; may be repeated")
    add("--cores", type=int, default=os.cpu_count(), help="cores for each engine (default all)")
    add("--memory", type=int, metavar="MIB", help="a limit for each process; peak memory is then the anonymous part")
    add("--chert", type=Path, help="the binary to test (default: build this checkout)")
    add("--cpu", action="store_true", help="report CPU time, which is steadier than wall time on a busy machine")
    add("--turns", action="store_true", help="let the engines take turns at each run, which cancels a machine's drift")
    add("--chart", type=Path, metavar="FILE", help="also draw the totals there, as SVG")
    add("--pgo", action="store_true", help="refresh release.pgo, and time nothing")
    arguments = parser.parse_args()
    arguments.engines = arguments.engines.split(",")
    if unknown := set(arguments.engines) - set(ENGINES):
        parser.error(f"unknown engine {unknown.pop()}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def build_chert() -> Path:
    binary = data.WORK / "chert"
    environment = os.environ | {"CGO_ENABLED": "0"}
    command = ["go", "build", "-pgo=release.pgo", "-o", str(binary), "."]
    subprocess.run(command, cwd=data.BENCH.parent, env=environment, check=True)
    return binary


def check(name: str, outcome: Outcome, reference: Outcome) -> None:
    """Moves each wrong answer to the outcome's errors."""
    for number, got in outcome.rows.items():
        want = reference.rows.get(number)
        if want is None:
            outcome.errors[number] = "unchecked: DuckDB gave no answer"
        elif difference := answers.first_difference(got, want):
            if answers.first_difference(answers.in_fixed_order(got), answers.in_fixed_order(want)):
                outcome.errors[number] = "wrong answer: " + difference
            else:
                print(f"{name} Q{number}: DuckDB's rows in another order, which is right only among ties")


def print_table(outcomes: dict[str, Outcome], numbers: list[int]) -> None:
    base = "duckdb" if "duckdb" in outcomes else next(iter(outcomes))
    others = [name for name in outcomes if name != base]

    def line(label: str, cells: list[str]) -> None:
        print(f"{label:<14}" + "".join(f"{cell:>16}" for cell in cells))

    def figures(label: str, values: dict[str, float], unit: str) -> None:
        cells = [f"{values[name]:.3f} {unit}" if name in values else "FAILED" for name in outcomes]
        ratios = [
            f"{values[name] / values[base]:.2f}" if name in values and values.get(base) else "-" for name in others
        ]
        line(label, cells + ratios)

    line("", [*outcomes, *(f"{name[:8]}/{base}" for name in others)])
    for number in numbers:
        figures(f"Q{number}", {name: o.seconds[number] for name, o in outcomes.items() if number not in o.errors}, "s")
    # One total for each set of queries that some engine passed, so that a peer's failures hide nothing.
    for passed in dict.fromkeys(tuple(n for n in numbers if n not in o.errors) for o in outcomes.values()):
        able = {name: o for name, o in outcomes.items() if not set(passed) & set(o.errors)}
        figures(f"total of {len(passed)}", {name: sum(o.seconds[n] for n in passed) for name, o in able.items()}, "s")
    figures("peak memory", {name: o.peak_bytes / 1e9 for name, o in outcomes.items()}, "GB")
    figures("start-up", {name: o.start_up for name, o in outcomes.items()}, "s")


def main() -> int:
    arguments = parse_arguments()
    if arguments.pgo:
        pgo.refresh()
        return 0
    schema = "tpch" if arguments.suite in data.OWN_SUITES else arguments.suite
    folder = arguments.data or data.WORK / f"{schema}-{arguments.scale:g}"
    data.ensure(schema, arguments.scale, folder)
    tables = data.tables(arguments.suite, folder)

    def queries(engine: str) -> dict[int, str]:
        texts = data.queries(arguments.suite, folder, engine)
        return {n: sql for n, sql in texts.items() if not arguments.queries or n in arguments.queries}

    if not queries("chert"):
        sys.exit("no such queries")
    if arguments.turns and any(map(timing.writes, queries("chert").values())):
        sys.exit("--turns cannot check a suite that writes, since the engines would overwrite one another's file")
    setup = engines.Setup(arguments.chert or build_chert(), arguments.cores, arguments.conf, arguments.memory)

    outcomes: dict[str, Outcome] = {}
    for names in [arguments.engines] if arguments.turns else [[name] for name in arguments.engines]:
        work = {name: queries(name) for name in names}
        outcomes |= timing.measure(work, setup, tables, arguments.runs, arguments.cpu)
    for name, outcome in outcomes.items():
        outcome.start_up = min(timing.start_up_seconds(name, setup) for _ in range(arguments.runs))
    reference = outcomes.get("duckdb")
    if not reference or reference.errors:
        work = {"duckdb": queries("duckdb")}
        reference = timing.measure(work, replace(setup, memory=None), tables, 1, False)["duckdb"]
    for name, outcome in outcomes.items():
        check(name, outcome, reference)

    peers = [f"{package} {version(package)}" for package in ("duckdb", "datafusion", "pyspark")]
    print(f"{folder}, {arguments.cores} cores, {', '.join(peers)}.")
    print(
        f"{'CPU' if arguments.cpu else 'Wall'} time, best of {arguments.runs} in a warm process, over views of files."
    )
    print("No engine keeps results or data between runs: DuckDB's external file cache is off.")
    print("Start-up is a new process, one small query and exit; the peers' includes Python's.\n")
    print_table(outcomes, list(queries("chert")))
    if arguments.chart:
        suite = {"tpch": "TPC-H", "tpcds": "TPC-DS"}.get(arguments.suite, arguments.suite)
        title = f"{suite} at scale factor {arguments.scale:g} on {arguments.cores} cores: total time, less is better"
        totals = {name: sum(o.seconds.values()) for name, o in outcomes.items() if not o.errors}
        arguments.chart.write_text(chart.svg(title, totals))
    for name, outcome in outcomes.items():
        for number, error in sorted(outcome.errors.items()):
            print(f"{name} Q{number}: {error}")
    return 1 if any(outcome.errors for name, outcome in outcomes.items() if name not in engines.PEERS) else 0


if __name__ == "__main__":
    sys.exit(main())
