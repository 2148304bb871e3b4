"""Installing the peers in a folder, and finding their best settings."""

import shutil
import subprocess
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from process import Process, python

from fstgec.decode.hub import locate

T5 = "google/flan-t5-base"


def harper(folder: Path) -> list[str]:
    if not (folder / "node_modules/harper.js").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, "harper.js"], check=True)
    return ["node", str(shutil.copy(Path(__file__).with_name("harper.mjs"), folder))]


def converted(folder: Path, adapter: Path | None) -> Path:
    """Return flan-t5-base for CTranslate2, with an adapter merged in if there is one."""
    target = folder / f"t5-{adapter.name if adapter else 'bare'}"
    if not (target / "tokenizer.json").exists():
        from ctranslate2.converters import TransformersConverter
        from peft import PeftModel

        class Merging(TransformersConverter):
            def load_model(self, *arguments: object, **options: object) -> object:
                model = super().load_model(*arguments, **options)
                return (
                    PeftModel.from_pretrained(model, adapter).merge_and_unload()
                    if adapter
                    else model
                )

        Merging(str(locate(T5))).convert(str(target), quantization="int8", force=True)
        shutil.copyfile(locate(T5) / "tokenizer.json", target / "tokenizer.json")
    return target


def translators(
    folder: Path, adapter: Path | None, cores: int, probe: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Return CTranslate2's fastest command for many sentences, and that for one at a time."""
    model, holds = converted(folder, adapter), "" if adapter else "hold"

    def seconds(command: list[str]) -> float:
        with Process(command, cores) as process:
            process.ask(probe[:2])
            return process.ask(probe)["seconds"]

    settings = product({1, cores}, (16, 32, 64))
    commands = [python("translator", model, *each, holds) for each in settings]
    return min(commands, key=seconds), python("translator", model, 1, 1, holds)
