"""Peak memory as the input grows: `python benchmarks/speed/memory.py TEXT PRESET SIZE…`."""

import argparse
from pathlib import Path

from process import Process, python

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("text", type=Path, help="an .xz file of one sentence a line")
parser.add_argument("preset")
parser.add_argument("sizes", type=int, nargs="+", help="numbers of sentences")
given = parser.parse_args()
for size in given.sizes:
    with Process(python("stream", given.preset, given.text, size), 2) as process:
        process.ask([])
    print(f"{given.preset}, {size:,} sentences: {process.peak:.0f} MB", flush=True)
