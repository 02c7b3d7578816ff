"""Writes a fixture set, named by the argument, into the working directory. See tests/all/parquet.rs.

Most sets have the same rows in rows.jsonl and in several Parquet files.
"""

import base64
import datetime
import json
import random
import sys
from collections.abc import Callable, Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import raw_parquet
from pyarrow.parquet import encryption
from raw_parquet import I64, Annotation, Node, Repetition, RowValue

CODECS = ("none", "snappy", "zstd", "gzip", "lz4", "brotli")
ENCODINGS = ("PLAIN", "DICTIONARY", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY")
WORDS = ["Red", "red,", "café", "слово", "\\N", "a\tb", "end.\n", "\r\n", *(f"w{n}" for n in range(3000))]
REQUIRED = Repetition.REQUIRED
OPTIONAL = Repetition.OPTIONAL
REPEATED = Repetition.REPEATED

generator = random.Random(1)


def generate_text(max_word_count: int) -> str:
    vocabulary = WORDS[: generator.choice((9, 3000))]
    return " ".join(generator.choices(vocabulary, k=generator.randrange(max_word_count)))


def generate_optional[T](value: T) -> T | None:
    return None if generator.random() < 0.1 else value


def generate_list[T](generate_element: Callable[[], T], max_length: int) -> list[T | None] | None:
    length = generator.randint(0, max_length)
    return generate_optional([generate_optional(generate_element()) for _ in range(length)])


def generate_table(row_count: int, max_word_count: int) -> pa.Table:
    """`text` has isolated nulls and a long run of them, `title` is required, and `tag` has few values."""
    rows = range(row_count)
    null_run = range(row_count // 3 + 1, row_count // 2)
    columns = {
        "meta": [{"text": "nested", "id": row} for row in rows],
        "text": [None if row % 7 == 3 or row in null_run else generate_text(max_word_count) for row in rows],
        "id": list(rows),
        "title": [f"part {row // 10} of {row}" for row in rows],
        "tag": [generator.choice(("old news", "sport", "", None)) for _ in rows],
        "list": [["in a list"]] * row_count,
    }
    table = pa.table(columns)
    return table.cast(table.schema.set(3, pa.field("title", pa.string(), nullable=False)))


def write_json_lines(rows: Iterable[dict[str, Any]]) -> None:
    Path("rows.jsonl").write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))


def write_encoded(table: pa.Table, codec: str, encoding: str, page_version: str, **options: int) -> None:
    is_dictionary = encoding == "DICTIONARY"
    pq.write_table(
        table,
        f"{codec}-{encoding}-v{page_version}.parquet",
        compression=codec,
        use_dictionary=is_dictionary,
        column_encoding=None if is_dictionary else dict.fromkeys(("text", "title", "tag"), encoding),
        data_page_version=f"{page_version}.0",
        **options,
    )


def write_formats() -> None:
    table = generate_table(3000, 20)
    write_json_lines(table.to_pylist())
    for codec in CODECS:
        for encoding in ENCODINGS:
            for version in "12":
                write_encoded(table, codec, encoding, version, data_page_size=4000, write_batch_size=300)
        codec_name = codec.replace("none", "uncompressed")
        polars.DataFrame(table).write_parquet(f"polars-{codec}.parquet", compression=codec_name)
        for version in "12":
            options = f"COMPRESSION {codec_name}, PARQUET_VERSION V{version}"
            duckdb.from_arrow(table).query("t", f"COPY t TO 'duckdb-{codec}-v{version}.parquet' ({options})")


def write_layouts() -> None:
    """Large enough for many splits, which start inside the pages of the smaller columns."""
    table = generate_table(30_000, 150)
    write_json_lines(table.to_pylist())
    pq.write_table(table, "small-groups.parquet", row_group_size=100)
    pq.write_table(table, "one-group.parquet", compression="zstd", data_page_size=50_000, write_batch_size=77)
    write_encoded(table, "lz4", "DELTA_BYTE_ARRAY", "2", data_page_size=50_000, write_batch_size=77)
    polars.DataFrame(table).write_parquet("polars.parquet")
    duckdb.from_arrow(table).write_parquet("duckdb.parquet")


def generate_message() -> dict[str, Any]:
    return {
        "role": generate_optional(generator.choice(("user", "the assistant"))),
        "content": generate_optional(generate_text(120)),
        "parts": generate_list(lambda: {"text": generate_text(4)}, 2),
    }


def generate_map(keys: list[str], generate_value: Callable[[], Any]) -> dict[str, Any] | None:
    selected_keys = generator.sample(keys, generator.randint(0, len(keys)))
    return generate_optional({key: generate_optional(generate_value()) for key in selected_keys})


def generate_nested_row() -> dict[str, Any]:
    choose = generator.choice
    scalars = {
        "source": choose(("web", "a\tb\\", "", "книга")),
        "stars": generator.randint(-2, 5),
        "unsigned": choose((0, 2**64 - 1)),
        "score": choose((0.0, 1.0, -2.5, 0.1, float("nan"), float("-inf"))),
        "is_spam": choose((True, False)),
        "day": datetime.date(2024, 2, generator.randint(27, 29)),
        "price": Decimal(choose(("0.05", "-12.30"))),
    }
    return {
        "title": generate_optional(generate_text(5)),
        "messages": generate_list(generate_message, 5),
        "translation": generate_optional({"de": generate_text(6), "en": generate_optional(generate_text(6))}),
        "tags": generate_list(lambda: generate_text(3), 3),
        "labels": generate_map(["en", "fr", "a/b"], lambda: generate_text(3)),
        "sections": generate_map(["intro", "body"], lambda: generate_list(lambda: generate_text(4), 3)),
        "meta": generate_optional({name: generate_optional(value) for name, value in scalars.items()}),
    }


def write_nested() -> None:
    """`/messages/*/content` has about 3 MB, so one row group has several splits."""
    string = pa.string()
    message = pa.struct({"role": string, "content": string, "parts": pa.list_(pa.struct({"text": string}))})
    scalars = {
        "source": string,
        "stars": pa.int8(),
        "unsigned": pa.uint64(),
        "score": pa.float32(),
        "is_spam": pa.bool_(),
        "day": pa.date32(),
        "price": pa.decimal128(20, 2),
    }
    schema = {
        "title": string,
        "messages": pa.list_(message),
        "translation": pa.struct({"de": string, "en": string}),
        "tags": pa.list_(string),
        "labels": pa.map_(string, string),
        "sections": pa.map_(string, pa.list_(string)),
        "meta": pa.struct(scalars),
    }
    rows = [generate_nested_row() for _ in range(6000)]
    write_json_lines(rows)
    table = pa.Table.from_pylist(rows, pa.schema(schema))
    page_options = {"data_page_size": 20_000, "write_batch_size": 77}
    pq.write_table(table, "v1.parquet", use_dictionary=False, **page_options)
    pq.write_table(table, "v2.parquet", data_page_version="2.0", compression="zstd", **page_options)
    pq.write_table(table, "small-groups.parquet", row_group_size=20, use_compliant_nested_type=False)
    duckdb.from_arrow(table).write_parquet("duckdb.parquet")


def generate_raw_value(node: Node, is_element: bool = False) -> RowValue:
    if node.repetition == REPEATED and not is_element:
        return [generate_raw_value(node, is_element=True) for _ in range(generator.randrange(4))]
    if node.children:
        value: RowValue = {child.name: generate_raw_value(child) for child in node.children}
    elif node.name == "key":
        value = generator.choice("abc")
    else:
        value = generate_text(200 if node.name == "body" else 4)
    return generate_optional(value) if node.repetition == OPTIONAL else value


def format_raw_value(value: RowValue, node: Node) -> str:
    """Formats a value of `write_legacy` as JSON, in which a map keeps its duplicate keys."""
    if value is None or isinstance(value, str):
        return json.dumps(value)
    if isinstance(value, list):
        return "[" + ",".join(format_raw_value(element, node) for element in value) + "]"
    first_child = node.children[0]
    if node.annotation == Annotation.LIST:
        return format_raw_value(value[first_child.name], first_child)
    if node.annotation == Annotation.MAP:
        members = [(entry["key"], json.dumps(entry["value"])) for entry in value[first_child.name]]
    else:
        members = [(child.name, format_raw_value(value[child.name], child)) for child in node.children]
    return "{" + ",".join(f'"{key}":{member}' for key, member in members) + "}"


def write_legacy() -> None:
    """Two-level lists, duplicate map keys, rows that span pages, empty pages and dictionary offset 0."""

    def create_string(name: str, repetition: Repetition = REQUIRED) -> Node:
        return Node(name, repetition, Annotation.UTF8)

    def create_list(name: str, element: Node, repetition: Repetition = OPTIONAL) -> Node:
        return Node(name, repetition, Annotation.LIST, (element,))

    pair = Node("element", REPEATED, None, (create_string("head", OPTIONAL), create_string("body")))
    entry = Node("map", REPEATED, Annotation.MAP_KEY_VALUE, (create_string("key"), create_string("value", OPTIONAL)))
    fields = (
        Node("unannotated", OPTIONAL),
        create_list("strings", create_string("element", REPEATED)),
        create_list("avro", Node("array", REPEATED, None, (create_string("text"),))),
        create_list("thrift", Node("thrift_tuple", REPEATED, None, (create_string("text"),))),
        create_list("pairs", pair),
        create_list("matrix", create_list("array", create_string("array", REPEATED), REPEATED)),
        create_string("bare", REPEATED),
        Node("map", OPTIONAL, Annotation.MAP, (entry,)),
    )
    root = Node("schema", REQUIRED, None, fields)
    rows = [generate_raw_value(root) for _ in range(4000)]
    # This row spans a whole split.
    rows[2000]["pairs"] = {"element": [generate_raw_value(pair, is_element=True) for _ in range(6000)]}
    Path("rows.jsonl").write_text("".join(format_raw_value(row, root) + "\n" for row in rows))
    raw_parquet.write_file("large-pages.parquet", fields, rows, page_lengths=(2500, 700))
    raw_parquet.write_file("empty-pages.parquet", fields, rows, page_lengths=(0, 1, 2, 50))
    raw_parquet.write_file("dictionary-offset-0.parquet", fields, rows, chunk_overrides={11: I64(0)})
    # An independent reader confirms that the writer's output is valid.
    expected_pairs = [json.loads(format_raw_value(row, root))["pairs"] for row in rows]
    for file in Path().glob("*.parquet"):
        assert [pairs for (pairs,) in duckdb.sql(f"SELECT pairs FROM '{file}'").fetchall()] == expected_pairs


def write_small() -> None:
    table = generate_table(4, 1).set_column(1, "text", pa.array(["red fox", None, "", "red"]))
    pq.write_table(table, "a.parquet")
    pq.write_table(table.slice(0, 0), "no-rows.parquet")
    pq.write_table(table.slice(1, 1), "null.parquet")
    polars.DataFrame(table.slice(0, 0)).write_parquet("no-rows-polars.parquet")
    duckdb.from_arrow(table.slice(0, 0)).write_parquet("no-rows-duckdb.parquet")

    Path("special").mkdir()
    untyped = pa.table({"text": [None] * 100})
    pq.write_table(untyped, "special/untyped.parquet")
    polars.DataFrame(untyped).write_parquet("special/untyped-polars.parquet")
    pq.write_table(table.append_column("text", table["title"]), "special/duplicate-name.parquet")
    pq.write_table(pa.table({"text": ["café café".encode()]}), "special/binary.parquet")
    for name, content in (("strings", "red"), ("parts", [{"text": "fox"}]), ("untyped", None)):
        pq.write_table(pa.table({"messages": [[{"content": content}]]}), f"special/chat-{name}.parquet")
    types = {
        "text": ["red"],
        "by_id": pa.array([[(7, "seven"), (8, "eight")]], pa.map_(pa.int32(), pa.string())),
        "micros": pa.array([1_500_000], pa.timestamp("us", "UTC")),
        "nanos": pa.array([1], pa.timestamp("ns")),
        "whole": pa.array([Decimal(5)], pa.decimal128(3, 0)),
    }
    pq.write_table(pa.table(types), "special/types.parquet")


class PlaintextKmsClient(encryption.KmsClient):  # type: ignore[misc]
    def wrap_key(self, key_bytes: bytes, master_key_identifier: str) -> bytes:
        return base64.b64encode(key_bytes)


def write_unsupported() -> None:
    """Valid files that cannot be read. In each, `text` is `café fox`."""
    table = pa.table({"text": ["café fox"], "public": ["hen"]})
    factory = encryption.CryptoFactory(lambda _: PlaintextKmsClient())
    for name, has_plaintext_footer in (("encrypted-footer", False), ("encrypted-column", True)):
        configuration = encryption.EncryptionConfiguration(
            footer_key="footer", column_keys={"column": ["text"]}, plaintext_footer=has_plaintext_footer
        )
        properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), configuration)
        pq.write_table(table, f"{name}.parquet", encryption_properties=properties)

    duckdb.execute("""COPY (SELECT '{"text": "café fox"}'::JSON AS document) TO 'json.parquet'""")
    duckdb.execute("COPY (SELECT {'text': 'café fox'}::VARIANT AS document) TO 'variant.parquet'")
    fields = (Node("text", OPTIONAL),)
    rows = [{"text": "café fox"}]
    raw_parquet.write_file("lzo.parquet", fields, rows, chunk_overrides={4: 3})
    # The chunk lists an encoding from a later version of the format, which none of its pages uses.
    raw_parquet.write_file("new-encoding.parquet", fields, rows, chunk_overrides={2: [raw_parquet.PLAIN, 30]})


def write_damage_sources() -> None:
    table = generate_table(60, 6).select(["text", "title", "tag"])
    table = table.append_column("list", pa.array([generate_list(lambda: generate_text(3), 3) for _ in range(60)]))
    write_json_lines(table.to_pylist())
    for directory, has_checksums in (("with-checksums", True), ("without-checksums", False)):
        options = {"row_group_size": 40, "write_page_checksum": has_checksums, "store_schema": False}
        for codec, encoding, version in zip(("none",) * 4 + CODECS[1:], ENCODINGS * 3, "122112121", strict=False):
            write_encoded(table, codec, encoding, version, **options)
        Path(directory).mkdir()
        for file in Path().glob("*.parquet"):
            file.move_into(directory)


def write_large_pages() -> None:
    """Each file has 200,000 rows of 200 words. DuckDB writes a row group as one page of up to 100 MB."""
    query = "SELECT repeat('word ', 199) || range AS text FROM range(200000)"
    table = duckdb.sql(query).to_arrow_table()
    pq.write_table(table, "one-group.parquet", compression="zstd")
    duckdb.execute(f"COPY ({query}) TO 'large-pages.parquet' (ROW_GROUP_SIZE 40000)")
    # Workers that start on small pages must not all continue to the large ones.
    with pq.ParquetWriter(
        "growing-pages.parquet", table.schema, use_dictionary=False, write_batch_size=20_000, max_rows_per_page=20_000
    ) as writer:
        writer.write_table(table.slice(0, 40_000), row_group_size=500)
        writer.write_table(table.slice(40_000), row_group_size=20_000)


def write_large_footer() -> None:
    columns = {"text": ["word"] * 10_000} | {f"column{index}": range(10_000) for index in range(30)}
    pq.write_table(pa.table(columns), "many-groups.parquet", row_group_size=1)


def write_large_records() -> None:
    strings = pa.table({"text": ["word " * 800_000 + str(index) for index in range(100)]})
    pq.write_table(
        strings, "delta.parquet", use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY", row_group_size=17
    )
    long_list = pa.table({"text": [["word"] * 2_000_000]})
    pq.write_table(pa.concat_tables([long_list] * 6), "long-lists.parquet", row_group_size=1)


if __name__ == "__main__":
    globals()[f"write_{sys.argv[1]}"]()
