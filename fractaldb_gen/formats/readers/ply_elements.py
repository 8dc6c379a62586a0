"""The elements of a PLY file, such as its vertices and faces, with every property as it is stored.

trimesh's public results have neither a vertex's own properties nor uncut polygons.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fractaldb_gen.formats.readers import text

_HEADER = re.compile(rb"\s*ply\s(?:.*?[\r\n])??[ \t]*end_header[ \t]*(\r\n|\r|\n)", re.DOTALL)
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_CUT_SHORT = "its length is not what its header promises. Was it cut short?"

Columns = dict[str, Any]
"""By property: an array with a row for each item. Lists that differ in length are a list."""


class Property(NamedTuple):
    name: str
    type: np.dtype[Any]
    length_type: np.dtype[Any] | None = None  # of a list


class Element(NamedTuple):
    name: str
    rows: int
    properties: list[Property]


def read_elements(data: bytes) -> tuple[dict[str, Element], dict[str, Columns]]:
    """What the header declares, and the columns of each element that has rows."""
    found = _HEADER.match(data)
    if not found:
        raise ValueError("it has no header from `ply` to `end_header`")
    byte_order, elements = _parse_header(text.tidy(found[0]).decode())
    elements = [element for element in elements if element.rows and element.properties]
    body = memoryview(data)[found.end() :]
    columns = _binary_elements(body, elements) if byte_order else _text_elements(body, elements)
    return {element.name: element for element in elements}, dict(columns)


def _parse_header(header: str) -> tuple[str, list[Element]]:
    order = ""
    elements: list[Element] = []
    for line in header.splitlines():
        match line.split():
            case ["format", encoding, *_] if encoding in _BYTE_ORDERS:
                order = _BYTE_ORDERS[encoding]
            case ["element", name, rows] if rows.isdigit():
                elements.append(Element(name, int(rows), []))
            case ["property", "list", length, kind, name] if elements:
                listed = Property(name, _dtype(kind, order), _dtype(length, order))
                elements[-1].properties.append(listed)
            case ["property", kind, name] if elements:
                elements[-1].properties.append(Property(name, _dtype(kind, order)))
            case ["format" | "element" | "property", *_]:
                raise ValueError(f"its header has the line {line!r:.80}")
    return order, elements


def _dtype(kind: str, order: str) -> np.dtype[Any]:
    """PLY's other names of types, such as `ushort` and `float32`, are NumPy's too."""
    in_numpy = {"char": "i1", "uchar": "u1", "int": "i4", "uint": "u4", "float": "f4"}
    return np.dtype(in_numpy.get(kind, kind)).newbyteorder(">" if order == ">" else "<")


# Text


def _text_elements(body: memoryview, elements: list[Element]) -> Iterator[tuple[str, Columns]]:
    """Numbers stay float64: text can hold map coordinates, whatever type its header declares."""
    lines = text.tidy(bytes(body)).splitlines()
    text.check_row_count(sum(element.rows for element in elements), len(lines))
    start = 0
    for element in elements:
        rows = lines[start : start + element.rows]
        start += element.rows
        try:
            columns = _equal_text_rows(rows, element)
        except (ValueError, IndexError):
            columns = _mixed_text_rows(rows, element)
        yield element.name, columns


def _places(numbers: Any, element: Element) -> dict[str, int | slice]:
    """Where each property is among the numbers of a row."""
    places: dict[str, int | slice] = {}
    at = 0
    for name, _, length_type in element.properties:
        length = int(numbers[at]) if length_type is not None and at < len(numbers) else 0
        places[name] = slice(at + 1, at + 1 + length) if length_type is not None else at
        at += 1 + length
        if length < 0 or at > len(numbers):
            raise ValueError(f"a row of its element `{element.name}` is cut short")
    return places


def _equal_text_rows(rows: list[bytes], element: Element) -> Columns:
    table = np.loadtxt(rows, comments=None, ndmin=2)
    places = _places(table[0], element)
    for place in places.values():
        if isinstance(place, slice) and np.ptp(table[:, place.start - 1]):
            raise ValueError("its lists differ in length")
    return {name: table[:, place] for name, place in places.items()}


def _mixed_text_rows(rows: list[bytes], element: Element) -> Columns:
    columns: Columns = {one.name: [] for one in element.properties}
    for row in rows:
        numbers = [float(word) for word in row.decode().split()]
        for name, place in _places(numbers, element).items():
            columns[name].append(numbers[place])
    return columns


# Binary


def _binary_elements(body: memoryview, elements: list[Element]) -> Iterator[tuple[str, Columns]]:
    for element in elements:
        columns, size = _equal_binary_rows(body, element) or _mixed_binary_rows(body, element)
        yield element.name, columns
        body = body[size:]
    if bytes(body[:3]) not in (b"", b"\n", b"\r\n"):  # some exporters end a binary file like a text
        raise ValueError("it is longer than its header promises")


def _equal_binary_rows(body: memoryview, element: Element) -> tuple[Columns, int] | None:
    """The columns and their bytes, if each row is as long as the first."""
    first, _ = _mixed_binary_rows(body, element._replace(rows=1))
    fields: list[Any] = []
    lengths = {}
    for name, kind, length_type in element.properties:
        if length_type is not None:
            lengths[f"{name} length"] = len(first[name][0])
            fields.append((f"{name} length", length_type))
        fields.append((name, kind, np.shape(first[name][0])))

    size = np.dtype(fields).itemsize * element.rows
    if size > len(body):
        if not lengths:
            raise ValueError(_CUT_SHORT)
        return None
    records = np.frombuffer(body[:size], fields)
    if any((records[name] != length).any() for name, length in lengths.items()):
        return None
    return {one.name: records[one.name] for one in element.properties}, size


def _mixed_binary_rows(body: memoryview, element: Element) -> tuple[Columns, int]:
    columns: Columns = {one.name: [] for one in element.properties}
    at = 0

    def take(kind: np.dtype[Any], count: int) -> list[Any]:
        nonlocal at
        start, at = at, at + count * kind.itemsize
        if not start <= at <= len(body):
            raise ValueError(_CUT_SHORT)
        return list(np.frombuffer(body, kind, count, start).tolist())

    for _ in range(element.rows):
        for name, kind, length_type in element.properties:
            if length_type is None:
                columns[name] += take(kind, 1)
            else:
                [length] = take(length_type, 1)
                columns[name].append(take(kind, length))
    return columns, at
