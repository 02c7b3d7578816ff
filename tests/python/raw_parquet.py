"""A minimal Parquet writer, for valid layouts that current libraries do not write. All values are strings."""

import random
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

BYTE_ARRAY = 6
PLAIN = 0
RLE = 3

type ThriftValue = Any
type RowValue = Any


class Repetition(IntEnum):
    REQUIRED = 0
    OPTIONAL = 1
    REPEATED = 2


class Annotation(IntEnum):
    UTF8 = 0
    MAP = 1
    MAP_KEY_VALUE = 2
    LIST = 3


class I64(int):
    """An integer that Thrift encodes as i64. Other integers are i32."""


@dataclass(frozen=True)
class Node:
    """A schema element. The value of a group is a dict, and that of a repeated element is a list."""

    name: str
    repetition: Repetition
    annotation: int | None = None
    children: tuple[Node, ...] = ()


@dataclass(frozen=True)
class LeveledValue:
    repetition_level: int
    definition_level: int
    text: str | None


def encode_varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + encode_varint(value >> 7)


def get_thrift_type(value: ThriftValue) -> int:
    return {I64: 6, str: 8, list: 9, dict: 12}.get(type(value), 5)


def encode_thrift(value: ThriftValue) -> bytes:
    """Encodes in the compact protocol. A struct is a dict by ascending field id; None fields are omitted."""
    match value:
        case int():
            return encode_varint(value * 2)
        case str():
            return encode_varint(len(value.encode())) + value.encode()
        case list():
            header = bytes([0xF0 | get_thrift_type(value[0])]) + encode_varint(len(value))
            return header + b"".join(map(encode_thrift, value))
    encoded = b""
    previous_id = 0
    for field_id, field in value.items():
        if field is not None:
            encoded += bytes([field_id - previous_id << 4 | get_thrift_type(field)]) + encode_thrift(field)
            previous_id = field_id
    return encoded + b"\0"


def list_leaf_paths(node: Node) -> list[tuple[Node, ...]]:
    return [(node, *path) for child in node.children for path in list_leaf_paths(child)] or [(node,)]


def list_schema_elements(node: Node) -> Iterator[dict[int, ThriftValue]]:
    physical_type = None if node.children else BYTE_ARRAY
    yield {1: physical_type, 3: node.repetition, 4: node.name, 5: len(node.children) or None, 6: node.annotation}
    for child in node.children:
        yield from list_schema_elements(child)


def shred_value(
    parent: RowValue, path: tuple[Node, ...], repetition_level: int = 0, definition_level: int = 0, depth: int = 0
) -> Iterator[LeveledValue]:
    """Yields the values of the leaf column at `path` under `parent`, which is inside `depth` repeated elements."""
    if not path:
        yield LeveledValue(repetition_level, definition_level, parent)
        return
    node = path[0]
    value = parent[node.name]
    if value is None or value == []:
        yield LeveledValue(repetition_level, definition_level, None)
    elif node.repetition == Repetition.REPEATED:
        for index, element in enumerate(value):
            level = depth + 1 if index else repetition_level
            yield from shred_value(element, path[1:], level, definition_level + 1, depth + 1)
    else:
        is_optional = node.repetition == Repetition.OPTIONAL
        yield from shred_value(value, path[1:], repetition_level, definition_level + is_optional, depth)


def encode_levels(levels: list[int]) -> bytes:
    """Encodes each level as a run of length 1."""
    return struct.pack("<I", 2 * len(levels)) + b"".join(bytes([2, level]) for level in levels)


def encode_page(values: list[LeveledValue], path: tuple[Node, ...]) -> bytes:
    body = b""
    if any(node.repetition == Repetition.REPEATED for node in path):
        body += encode_levels([value.repetition_level for value in values])
    if any(node.repetition != Repetition.REQUIRED for node in path):
        body += encode_levels([value.definition_level for value in values])
    strings = [value.text.encode() for value in values if value.text is not None]
    body += b"".join(struct.pack("<I", len(string)) + string for string in strings)
    return encode_thrift({1: 0, 2: len(body), 3: len(body), 5: {1: len(values), 2: PLAIN, 3: RLE, 4: RLE}}) + body


def write_file(
    file_name: str,
    fields: tuple[Node, ...],
    rows: list[dict[str, RowValue]],
    page_lengths: tuple[int, ...] = (1000,),
    chunk_overrides: dict[int, ThriftValue] | None = None,
) -> None:
    """Writes one row group of version 1 pages, whose value counts are drawn from `page_lengths`.

    Pages end regardless of row boundaries. `chunk_overrides` replaces fields of each ColumnMetaData.
    """
    generator = random.Random(1)
    root = Node("schema", Repetition.REQUIRED, children=fields)
    data = bytearray(b"PAR1")
    chunks = []
    for path in (path[1:] for path in list_leaf_paths(root)):
        values = [value for row in rows for value in shred_value(row, path)]
        offset = I64(len(data))
        start = 0
        while start < len(values):
            end = start + generator.choice(page_lengths)
            data += encode_page(values[start:end], path)
            start = end
        size = I64(len(data) - offset)
        names = [node.name for node in path]
        metadata = {1: BYTE_ARRAY, 2: [PLAIN], 3: names, 4: 0, 5: I64(len(values)), 6: size, 7: size, 9: offset}
        chunks.append({2: offset, 3: metadata | (chunk_overrides or {})})
    row_count = I64(len(rows))
    row_group = {1: chunks, 2: I64(len(data)), 3: row_count}
    footer = encode_thrift({1: 1, 2: list(list_schema_elements(root)), 3: row_count, 4: [row_group]})
    Path(file_name).write_bytes(data + footer + struct.pack("<I", len(footer)) + b"PAR1")
