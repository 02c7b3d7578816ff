"""Times the query of docs/spark.md beside Spark's own word count, in one warm local session.

Each writes its result to files, and ours are compared with wordcount's. Prints a Markdown table.
"""

import os
import shutil
import sys
import time
from itertools import product
from statistics import median

from pyspark.sql import SparkSession

from corpora import CACHE, get_corpus, run_shell

RUNS = 3
OUT = CACHE / "spark-out"
PARTIAL = r"""SELECT TRANSFORM (validate_utf8(text))
    USING 'wc-map --combine -a --within line' AS (word STRING, n BIGINT)
    ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' NULL DEFINED AS ''
    FROM corpus WHERE text IS NOT NULL"""
OWN = """SELECT word, count(*) AS n FROM (SELECT explode(split(text, '{}')) AS word FROM corpus)
    WHERE word <> '' GROUP BY word"""
# Splitting at spaces alone is Spark's fastest form, but it leaves TABs in words. The other gives our result.
PEERS = {"at spaces": OWN.format(" "), "at white space": OWN.format(r"[ \\t\\f\\r]+")}
# Each has a query, a command to run after it, and the ratio that it should reach.
OURS = {
    "TRANSFORM, then GROUP BY": (f"SELECT word, sum(n) AS n FROM ({PARTIAL}) GROUP BY word", "", 2),
    "TRANSFORM, then wc-reduce": (PARTIAL, f"wc-reduce {OUT.name} > /dev/null", 3),
}


def time_query(spark: SparkSession, query: str, then: str = "") -> float:
    start = time.perf_counter()
    spark.sql(query).selectExpr(r"concat(word, '\t', n)").write.mode("overwrite").text(str(OUT))
    if then:
        run_shell(then)
    return time.perf_counter() - start


def measure_ratio(spark: SparkSession, corpus: str) -> None:
    # Spark would replace bytes that are not UTF-8.
    file = get_corpus(corpus, "utf8")
    spark.read.text(str(CACHE / file)).toDF("text").createOrReplaceTempView("corpus")
    # This round also warms the JVM.
    time_query(spark, PEERS["at spaces"])
    for query in (PEERS["at white space"], *(query for query, _, _ in OURS.values())):
        time_query(spark, query)
        run_shell(f"wc-reduce {OUT.name} | cmp - <(wordcount -qa {file}) >&2")
    jobs = {name: (query, "") for name, query in PEERS.items()} | {name: job[:2] for name, job in OURS.items()}
    rounds = [{name: time_query(spark, *job) for name, job in jobs.items()} for _ in range(RUNS)]
    times = {name: median(round_times[name] for round_times in rounds) for name in jobs}
    for (name, (_, _, target)), peer in product(OURS.items(), PEERS):
        ratio = times[peer] / times[name]
        verdict = f"{target}x, {'met' if ratio >= target else 'MISSED'}"
        print(
            f"| {name} | {corpus} | {times[name]:.3g} | {peer} | {times[peer]:.3g} | {ratio:.3g}x | {verdict} |",
            flush=True,
        )


def main(corpora: list[str] | None) -> None:
    """Needs Java and the programs on the PATH."""
    if not shutil.which("java"):
        sys.exit("spark: the peer needs Java 25; put it on PATH")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    spark = (
        SparkSession.builder.master("local[*]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.memory", "2g")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.warehouse.dir", str(CACHE / "spark-warehouse"))
        .getOrCreate()
    )
    print("| in Spark | corpus | ours, s | explode(split()) | s | ratio | target |")
    print("|---|---|--:|---|--:|--:|---|")
    for corpus in corpora or ["prose"]:
        measure_ratio(spark, corpus)
    spark.stop()
    shutil.rmtree(OUT)
