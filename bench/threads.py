"""What more threads cost in CPU time, and how much of the work one thread must do alone."""

import os
import re
import shlex
import subprocess
import time
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from corpora import CACHE, get_corpus

LONG_TOKEN = "40-KB-token.txt"
JOBS = ("", "-wl", "--by-count", "-n 2", f"-n 2 {LONG_TOKEN}", "-n 3 --top 100", "--once-per file")
THREADS = (2, 16, 64)
RUNS = 3


def measure_cpu_seconds(command: list[str], result: Path = CACHE / "threads.out") -> float:
    with result.open("wb") as out:
        process = subprocess.Popen(command, cwd=CACHE, stdout=out)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_utime + usage.ru_stime


def sync_disk() -> None:
    """Or the next run would wait while earlier results go to the disk."""
    (CACHE / "threads.out").unlink(missing_ok=True)
    os.sync()


def measure_single_thread_share(command: list[str]) -> float:
    """The share of the work that one of two threads does alone: for that long, a core is idle."""
    sync_disk()
    start = time.perf_counter()
    # Writing the result is counted with the system calls, so here it is thrown away.
    busy = measure_cpu_seconds(command, Path(os.devnull))
    return (2 * (time.perf_counter() - start) - busy) / busy


class Call(NamedTuple):
    """A system call that keeps other threads from its file."""

    file: str
    size: int
    seconds: float

    @property
    def spills(self) -> bool:
        return "(deleted)" in self.file


def trace_serialized_calls(command: list[str]) -> list[Call]:
    sync_disk()
    with TemporaryDirectory() as directory:
        strace = ["strace", "-ffTy", "-s0", "--seccomp-bpf", "-e", "read,write,pwrite64", "-o", f"{directory}/calls"]
        measure_cpu_seconds([*strace, *command])
        lines = "".join(path.read_text() for path in Path(directory).iterdir())
    calls = re.findall(r'^\w+\((.*?), ".* = (\d+) <([\d.]+)>$', lines, re.MULTILINE)
    return [Call(file, int(size), float(seconds)) for file, size, seconds in calls]


def measure_busiest_file_share(command: list[str]) -> float:
    """The share of the spilled bytes that goes to the busiest temporary file."""
    sizes: Counter[str] = Counter()
    for call in trace_serialized_calls(command):
        sizes[call.file] += call.size * call.spills
    return max(sizes.values()) / max(sizes.total(), 1)


def measure_serialized_seconds(command: list[str], busiest: float) -> float:
    """The time in calls that threads make in turn: on streams, the result and the busiest temporary file."""
    return sum(call.seconds * (busiest if call.spills else 1) for call in trace_serialized_calls(command))


def main() -> None:
    """Needs wordcount and strace on the PATH, and two idle cores. The results go to a file."""
    (CACHE / LONG_TOKEN).write_text(f"a {'x' * 40_000} b\n")
    print("| job on tail | CPU s at -j 2 | -j 16 | -j 64 | serial: one thread | I/O | projected for 16 cores |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for job in JOBS:
        corpus = get_corpus("tail", "parts" if "--once-per" in job else "txt")
        commands = [["wordcount", f"-j{threads}", *shlex.split(job), corpus] for threads in THREADS]
        runs = [[measure_cpu_seconds(command) for command in commands] for _ in range(RUNS)]
        two, sixteen, sixty_four = (median(run[column] for run in runs) for column in range(len(THREADS)))
        # Times are taken where each thread has a core, but 16 threads spread over more files.
        busiest = measure_busiest_file_share(commands[1])
        serialized_share = median(measure_serialized_seconds(commands[0], busiest) for _ in range(RUNS)) / two
        # A virtual core that is taken away looks idle too, so noise only adds.
        single_thread_share = min(measure_single_thread_share(commands[0]) for _ in range(RUNS))
        # Amdahl's law, on the work that 16 threads do.
        serial = single_thread_share + serialized_share
        speed_up = 1 / (serial + (sixteen / two - serial) / 16)
        cost = f"{two:.3g} | {sixteen / two:.2f}x | {sixty_four / two:.2f}x"
        print(
            f"| {job or 'plain'} | {cost} | {single_thread_share:.1%} | {serialized_share:.1%} | {speed_up:.1f}x |",
            flush=True,
        )


if __name__ == "__main__":
    main()
