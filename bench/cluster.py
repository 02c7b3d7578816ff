"""Times the literal Streaming command beside Java's WordCount on the tests' YARN cluster.

Both have three reducers, and their part files are compared. Prints a Markdown table.
"""

import shlex
import tempfile

from corpora import get_corpus, run_shell

JARS = "../hadoop/share/hadoop/tools/lib"
REDUCERS = 3
RUNS = 3


def measure_ratio(file: str, runs: int) -> tuple[float, float]:
    """The median seconds of our job and of Java's, interleaved on one cluster."""
    settings = f"-D mapreduce.job.reduces={REDUCERS}"
    jobs = rf"""
        timed() {{ /usr/bin/time -f %e -o "$TMPDIR/seconds" hadoop jar "$@" >&2; cat "$TMPDIR/seconds"; }}
        sed 's/\xef\xbb\xbf//g' {file} | hadoop fs -put - /in
        for run in $(seq {runs}); do
            timed {JARS}/hadoop-streaming-*.jar {settings} -input /in -output /ours$run \
                -mapper "$(type -P wc-map)" -reducer "$(type -P wc-reduce)"
            timed {JARS}/hadoop-mapreduce-examples-*.jar wordcount {settings} /in /java$run
        done
        hadoop fs -get /ours1 /java1 "$TMPDIR"
        for part in $(seq -f %05g 0 {REDUCERS - 1}); do
            cmp "$TMPDIR/ours1/part-$part" "$TMPDIR/java1/part-r-$part" >&2
        done"""
    programs = run_shell("../../scripts/build").strip()
    with tempfile.TemporaryDirectory() as state:
        printed = run_shell(f"""export PATH={shlex.quote(programs)}:$PWD/../hadoop/bin:$PATH TMPDIR={shlex.quote(state)}
            with-cluster bash -ec {shlex.quote(jobs)} 2>cluster.log || {{ tail cluster.log >&2; false; }}""")
    seconds = [float(line) for line in printed.split()]
    return sorted(seconds[0::2])[(runs - 1) // 2], sorted(seconds[1::2])[(runs - 1) // 2]


def main(corpora: list[str] | None) -> None:
    run_shell("../../scripts/need /usr/bin/time=time ip=iproute2 unshare=util-linux; ../../scripts/fetch-hadoop")
    print("| corpus | ours, s | Java WordCount, s | ratio |")
    print("|---|--:|--:|--:|")
    for corpus in corpora or ["ids", "prose"]:
        # Java would give other words for bytes that are not UTF-8, and after a BOM.
        ours, java = measure_ratio(get_corpus(corpus, "utf8"), RUNS)
        print(f"| {corpus} | {ours:.3g} | {java:.3g} | {java / ours:.3g}x |", flush=True)
