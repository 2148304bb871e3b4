"""Shards on two Ray nodes of one core each, against one process."""

import json
import subprocess
import sys
import tempfile
import time
from itertools import batched
from pathlib import Path

from common import parser

from fstgec.files import read_lines

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from servers import kill_tree, ray_cluster

SHARDS = 8
arguments = parser(__doc__)
arguments.add_argument("--preset", default="neural")
arguments.add_argument("--sentences", type=int, default=800)
arguments.add_argument("--kill", action="store_true", help="kill a node after two shards")
given = arguments.parse_args()
lines = read_lines(given.data / "text/enwiki-1.txt.xz")[-given.sentences :]
records = [json.dumps({"text": " ".join(some)}) + "\n" for some in batched(lines, 20, strict=False)]

with tempfile.TemporaryDirectory() as name, ray_cluster() as (address, env, _, second):
    (shards := Path(name, "shards")).mkdir()
    for number in range(SHARDS):
        (shards / f"{number}.jsonl").write_text("".join(records[number::SHARDS]))
    command = [sys.executable, "-m", "fstgec", "correct", "--preset", given.preset, str(shards)]
    outputs = []
    for way, more in ("One machine", []), ("Ray", ["--ray", address]):
        folder, began = Path(name, way), time.perf_counter()
        with subprocess.Popen([*command, *more, "--output-dir", folder], env=env) as process:
            while given.kill and more and len([*folder.glob("*.jsonl")]) < 2:
                time.sleep(0.05)
            if given.kill and more:
                kill_tree(second.pid)
        seconds = time.perf_counter() - began
        print(f"{way}: exit {process.returncode}, {seconds:.1f} s, {len(lines) / seconds:.1f}/s")
        outputs.append({path.name: path.read_bytes() for path in folder.glob("*.jsonl")})
    print("The outputs are", "equal." if outputs[0] == outputs[1] else "DIFFERENT.")
