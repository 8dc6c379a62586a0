"""Write binary PLY. trimesh writes neither doubles, nor edges beside coloured points."""

from pathlib import Path

from fractaldb_gen.core.arrays import Array

_TYPES = {"<f4": "float", "<f8": "double", "|u1": "uchar", "<i2": "short", "<i4": "int"}


def write_ply(path: Path, **elements: Array) -> None:
    """Each element is a structured array, whose fields are its properties."""
    header = ["ply", "format binary_little_endian 1.0"]
    for element, rows in elements.items():
        header.append(f"element {element} {len(rows)}")
        for name in rows.dtype.names or ():
            header.append(f"property {_TYPES[rows.dtype[name].str]} {name}")
    header.append("end_header\n")

    with path.open("wb") as file:
        file.write("\n".join(header).encode())
        for rows in elements.values():
            file.write(rows.data)
