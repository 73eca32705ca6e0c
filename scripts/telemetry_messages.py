"""Builds and takes apart the protobuf messages of OTLP and Prometheus, by their field numbers."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import snappy

PROTOBUF = {"Content-Type": "application/x-protobuf"}
SNAPPY_PROTOBUF = PROTOBUF | {"Content-Encoding": "snappy"}
STALE_MARKER = struct.pack("<Q", 0x7ff0000000000002)

Text = str | bytes


def varint(number: int) -> bytes:
    number &= 2**64 - 1
    out = bytearray()
    while number >= 128:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes([*out, number])


def field(number: int, content: Text | int | float) -> bytes:
    """An int is a varint, a float a double, and the rest is delimited."""
    if isinstance(content, float):
        return fixed(number, struct.pack("<d", content))
    if isinstance(content, int):
        return varint(number << 3) + varint(content)
    data = content.encode() if isinstance(content, str) else content
    return varint(number << 3 | 2) + varint(len(data)) + data


def fixed(number: int, content: int | bytes) -> bytes:
    data = struct.pack("<Q", content % 2**64) if isinstance(content, int) else content
    return varint(number << 3 | (1 if len(data) == 8 else 5)) + data


def fields_of(message: bytes) -> dict[int, list[Any]]:
    """Varints as ints, and all else as bytes."""
    at = 0

    def take_varint() -> int:
        nonlocal at
        start = at
        while message[at] >= 128:
            at += 1
        at += 1
        return sum((byte & 127) << 7 * place for place, byte in enumerate(message[start:at]))

    found: dict[int, list[Any]] = defaultdict(list)
    while at < len(message):
        number, kind = divmod(take_varint(), 8)
        if kind == 0:
            found[number].append(take_varint())
            continue
        length = take_varint() if kind == 2 else 8 if kind == 1 else 4
        found[number].append(message[at:at + length])
        at += length
    return found


def any_value(content: object) -> bytes:
    """Bytes are a string that need not be valid. A bytearray is OTLP's type for bytes."""
    if isinstance(content, dict):
        return field(6, attributes(1, content))
    if isinstance(content, list):
        return field(5, b"".join(field(1, any_value(item)) for item in content))
    if isinstance(content, bytearray):
        return field(7, bytes(content))
    if isinstance(content, (str, bytes, int, float)):
        return field({bool: 2, int: 3, float: 4}.get(type(content), 1), content)
    return b""


def attributes(number: int, pairs: Mapping[Any, object]) -> bytes:
    return b"".join(field(number, field(1, key) + field(2, any_value(content)))
                    for key, content in pairs.items())


def otlp_request(records: Iterable[bytes], resource: Mapping[str, object] | None = None,
                 scope: bytes = b"") -> bytes:
    """Of log records, spans or metrics. Requests can be joined into one."""
    of_scope = field(1, scope) + b"".join(field(2, record) for record in records)
    return field(1, field(1, attributes(1, resource or {})) + field(2, of_scope))


def log_record(body: object, nanos: int = 0, rest: bytes = b"") -> bytes:
    return fixed(1, nanos) + field(5, any_value(body)) + rest


def series_labels(labels: Mapping[str, Text]) -> bytes:
    return b"".join(field(1, field(1, name) + field(2, text)) for name, text in labels.items())


def sample(millis: int, number: float | bytes) -> bytes:
    return field(2, (fixed(1, number) if isinstance(number, bytes) else field(1, float(number)))
                 + field(2, millis))


def write_request(all_series: Iterable[bytes]) -> bytes:
    """Each series is its labels and then its samples."""
    return bytes(snappy.compress(b"".join(field(1, series) for series in all_series)))
