"""Writes protobuf's wire format, in the odd ways that it allows too."""

import struct

BYTES, FLOAT, INT64 = 1, 2, 3


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def tag(number, wire_type):
    return varint(number << 3 | wire_type)


def part(number, *contents):
    content = b"".join(contents)
    return tag(number, 2) + varint(len(content)) + content


def encoded(kind, value):
    return struct.pack("<f", value) if kind == FLOAT else varint(value)


def packed(kind, *values):
    return part(1, *(encoded(kind, value) for value in values))


def unpacked(kind, *values):
    if kind == BYTES:
        return b"".join(part(1, value) for value in values)
    return b"".join(tag(1, 5 if kind == FLOAT else 0) + encoded(kind, value) for value in values)


def listed(kind, *values):
    return part(kind, (unpacked if kind == BYTES else packed)(kind, *values))


def entry(name, *lists):
    return part(1, part(1, name.encode()), part(2, *lists))


def example(**features):
    return part(1, *(entry(name, feature) for name, feature in features.items()))


# One of each wire type, and a group inside a group.
UNKNOWN = [
    tag(9, 0) + varint(-1),
    tag(9, 1) + bytes(8),
    part(500, b"\xff\xff"),
    tag(9, 5) + bytes(4),
    tag(7, 3) + part(1, b"x") + tag(8, 3) + tag(8, 4) + tag(7, 4),
]
