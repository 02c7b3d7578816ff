"""Checks our counts, times each row beside its peers, and prints a Markdown table."""

import argparse
import json
import shlex
import string
from collections.abc import Callable

import cluster
import segments
import spark
import threads
from corpora import CACHE, get_corpus, run_shell
from rows import ROWS, Row

# These print tables of their own. They get the corpora that --corpus names.
OTHER_TABLES: dict[str, Callable[[list[str] | None], None]] = {
    "threads": lambda _: threads.main(),
    "segments": lambda _: segments.main(),
    "yarn": cluster.main,
    "spark": spark.main,
}


def fill_template(command: str, corpus: str) -> str:
    forms = [form for _, form, _, _ in string.Formatter().parse(command) if form]
    return command.format_map({form: get_corpus(corpus, form) for form in forms})


def measure_medians(commands: list[str], runs: int) -> dict[str, float]:
    """Times the commands in turn, round after round, so that noise falls on all alike."""
    times: dict[str, list[float]] = {command: [] for command in commands}
    rounds = min(runs, 5)
    for _ in range(rounds):
        options = f"--shell bash --runs {runs // rounds} --style none --export-json times.json"
        run_shell(f"hyperfine {options} {shlex.join(times)} 2>hyperfine.log || {{ cat hyperfine.log >&2; false; }}")
        for result in json.loads((CACHE / "times.json").read_text())["results"]:
            times[result["command"]] += result["times"]
    return {command: sorted(seconds)[(len(seconds) - 1) // 2] for command, seconds in times.items()}


def measure_peak_mib(command: str) -> int:
    """The peak resident memory of the command's largest process. Also warms the page cache."""
    run_shell(f"/usr/bin/time -f %M -o peak bash -o pipefail -c {shlex.quote(command)} >/dev/null")
    return int((CACHE / "peak").read_text()) // 1024


def measure_ratio(row: Row, corpus: str) -> str:
    ours = fill_template(row.ours, corpus)
    if row.check:
        run_shell(f"{{ {row.check.format(ours=ours)}; }} | cmp - {get_corpus(corpus, 'counts')} >&2")
    peers = {fill_template(peer.command, corpus): peer for peer in row.peers}
    peaks = {command: measure_peak_mib(command) for command in (ours, *peers)}
    times = measure_medians([ours, *peers, *(peer.start_up for peer in row.peers if peer.start_up)], row.runs)
    seconds, best = min((times[command] - times.get(peer.start_up, 0), command) for command, peer in peers.items())
    ratio = seconds / times[ours]
    return (
        f"| {row.name} | {corpus} | {times[ours]:.3g} | {peaks[ours]} | {peers[best].name} "
        f"| {seconds:.3g} | {peaks[best]} | {ratio:.3g}x |"
    )


def main() -> None:
    names = [row.name for row in ROWS] + list(OTHER_TABLES)
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"all by default: {', '.join(names)}")
    parser.add_argument("--corpus", action="append", help="only this corpus; may be repeated")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(names):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    rows = [row for row in ROWS if row.name in (arguments.rows or names)]
    if any("hadoop" in row.ours for row in rows):
        run_shell("../../scripts/fetch-hadoop")

    if rows:
        print("| row | corpus | ours, s | MiB | peer | peer, s | MiB | ratio |")
        print("|---|---|--:|--:|---|--:|--:|--:|")
    for row in rows:
        for corpus in arguments.corpus or row.corpora:
            print(measure_ratio(row, corpus), flush=True)
    for name, table in OTHER_TABLES.items():
        if name in (arguments.rows or names):
            print()
            table(arguments.corpus)


if __name__ == "__main__":
    main()
