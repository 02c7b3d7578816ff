"""Runs the statements of docs/spark.md in one JVM and saves each result for tests/all/spark.rs.

A query that succeeds writes NAME.tsv, and one that fails writes NAME.error.
"""

import re
import sys
from pathlib import Path

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import Row, SparkSession
from pyspark.sql.connect.session import SparkSession as ConnectSession

PAGE = Path(sys.argv[1]).read_text()
ADD_FILE, TEXT_VIEW, PARQUET_VIEW, COUNT_WORDS, WRITE_PARTS, COUNT_RECORDS, COUNT_GROUPS = re.findall(
    r"```sql\n(.*?)```", PAGE, re.DOTALL
)
WHOLE_FILE_VIEW = TEXT_VIEW.replace("wholetext 'false'", "wholetext 'true'")
# The copy of wc-map that the server distributes at startup. Its name keeps it from masking a failed ADD FILE.
SERVER_MAPPER = "server-wc-map"
# Spark's launchers of a Connect server enable these.
ISOLATION_PROPERTIES = ("spark.sql.artifact.isolation.enabled", "spark.sql.artifact.isolation.alwaysApplyClassloader")

type Session = SparkSession | ConnectSession


def start_server() -> SparkSession:
    """Starts a local session with a Spark Connect server on an ephemeral loopback port."""
    return (
        SparkSession.builder.master("local[2]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.plugins", "org.apache.spark.sql.connect.SparkConnectPlugin")
        .config("spark.connect.grpc.binding.address", "127.0.0.1")
        .config("spark.connect.grpc.binding.port", "0")
        .config(map=dict.fromkeys(ISOLATION_PROPERTIES, "true"))
        .config("spark.files", SERVER_MAPPER)
        .config("spark.ui.enabled", "false")
        .config("spark.sql.shuffle.partitions", "2")
        # Makes each file a separate partition.
        .config("spark.sql.files.openCostInBytes", "1g")
        .getOrCreate()
    )


def connect_to_server(server: SparkSession) -> ConnectSession:
    service = getattr(server._jvm.org.apache.spark.sql.connect.service, "SparkConnectService$")
    return ConnectSession(f"sc://127.0.0.1:{getattr(service, 'MODULE$').localPort()}")


def create_classic_session(server: SparkSession) -> SparkSession:
    """Returns a session that behaves as in a Spark without a Connect server."""
    session = server.newSession()
    for name in ISOLATION_PROPERTIES:
        session.conf.set(name, "false")
    return session


def run_statements(session: Session, statements: str) -> list[Row]:
    """Returns the rows of the last statement."""
    rows = []
    for statement in statements.split(";")[:-1]:
        rows = session.sql(statement).collect()
    return rows


def save_result(session: Session, name: str, statements: str) -> None:
    try:
        rows = run_statements(session, statements)
    except (PySparkException, Py4JJavaError) as error:
        Path(f"{name}.error").write_text(str(error))
        return
    records = sorted([str(field).encode() for field in row] for row in rows)
    Path(f"{name}.tsv").write_bytes(b"".join(b"\t".join(record) + b"\n" for record in records))


def write_datasets(spark: SparkSession) -> None:
    """Converts each JSON Lines file to Parquet, alternating format versions, codecs and directories."""
    codecs = ("snappy", "zstd", "lz4", "lz4_raw", "gzip")
    for index, path in enumerate(sorted(Path("records").iterdir())):
        frame = spark.read.schema("text STRING, label STRING").json(str(path)).coalesce(1)
        writer = frame.write.option("parquet.writer.version", ("v1", "v2")[index % 2])
        writer = writer.option("parquet.page.size", "20000")
        writer.parquet(("dataset", "dataset/nested")[index % 2], mode="append", compression=codecs[index % 5])
    spark.sql("SELECT binary('café red red') AS text, 5 AS label").write.parquet("binary")


def run_connect_queries(session: ConnectSession) -> None:
    save_result(session, "connect-add-file", ADD_FILE + TEXT_VIEW + COUNT_WORDS)
    save_result(session, "connect", TEXT_VIEW + COUNT_WORDS.replace("./wc-map", f"./{SERVER_MAPPER}"))


def run_text_queries(spark: SparkSession) -> None:
    save_result(spark, "text", TEXT_VIEW + COUNT_WORDS)
    save_result(spark, "files", WHOLE_FILE_VIEW + COUNT_RECORDS)
    save_result(spark, "file-groups", TEXT_VIEW + COUNT_GROUPS)
    for path in Path("unreadable").iterdir():
        save_result(spark, f"{path}-lines", TEXT_VIEW.replace("books", str(path)) + COUNT_WORDS)
        save_result(spark, f"{path}-files", WHOLE_FILE_VIEW.replace("books", str(path)) + COUNT_RECORDS)


def run_parquet_queries(spark: SparkSession) -> None:
    save_result(spark, "parquet", PARQUET_VIEW + COUNT_WORDS)
    run_statements(spark, WRITE_PARTS)
    save_result(spark, "bigrams", COUNT_WORDS.replace("./wc-map", "./wc-map -wl -n 2"))
    save_result(spark, "records", COUNT_RECORDS)
    save_result(spark, "groups", COUNT_GROUPS)
    save_result(spark, "missing-list", COUNT_WORDS.replace("./wc-map", "./wc-map --stop-words missing.txt"))
    save_result(spark, "binary-words", PARQUET_VIEW.replace("dataset", "binary") + COUNT_WORDS)
    save_result(spark, "binary-records", COUNT_RECORDS)
    save_result(spark, "binary-groups", COUNT_GROUPS)


def main() -> None:
    server = start_server()
    spark = create_classic_session(server)
    write_datasets(spark)
    # This precedes the classic session's ADD FILE, which would make wc-map visible to every session.
    run_connect_queries(connect_to_server(server))
    run_statements(spark, ADD_FILE)
    run_text_queries(spark)
    run_parquet_queries(spark)
    server.stop()


main()
