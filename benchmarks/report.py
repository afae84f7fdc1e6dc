"""Formatting shared by the benchmarks."""

import os
import platform
from importlib.metadata import version
from pathlib import Path


def table(header, rows):
    """Return a reStructuredText simple table."""
    cells = [[str(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    rule = "  ".join("=" * width for width in widths)
    lines = [
        "  ".join(
            cell.ljust(width) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    ]
    return "\n".join([rule, lines[0], rule, *lines[1:], rule]) + "\n"


def environment(*packages):
    """Return one sentence on the machine and the libraries."""
    names = ("scikit-learn", "numpy", "scipy", *packages)
    listed = ", ".join(f"{name} {version(name)}" for name in names)
    machine = f"{os.cpu_count()} {platform.machine()} cores"
    return f"Measured on {machine} with Python {platform.python_version()}, {listed}.\n"


def publish(sections, output):
    """Print the sections, and write them to `output` if it is given."""
    text = "\n".join(sections)
    print(text)
    if output:
        Path(output).write_text(text)
