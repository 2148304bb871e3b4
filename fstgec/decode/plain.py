"""Any Hugging Face language model or encoder-decoder as a scorer, through transformers."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.utils import logging

from fstgec.decode.scorer import PrefixTree, new_branches
from fstgec.errors import ModelError

_TOKENS_PER_CALL = 1024

type _Branch = tuple[PrefixTree, list[int], list[list[int]], str]
"""A tree, a path from its root, the new children of each node on the path, and the source."""


class PlainScorer:
    """Runs each new branch of a tree from the start, which asks nothing of the architecture."""

    def __init__(
        self,
        folder: Path,
        adapter: Path | None,
        prompt: str,
        device: torch.device,
        dtype: torch.dtype,
    ) -> None:
        logging.disable_progress_bar()
        logging.set_verbosity_error()
        self._tokenizer: Any = AutoTokenizer.from_pretrained(
            folder, split_special_tokens=True, trust_remote_code=False
        )
        config: Any = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        self._translates = config.is_encoder_decoder
        loader = AutoModelForSeq2SeqLM if self._translates else AutoModelForCausalLM
        model: Any = loader.from_pretrained(
            folder, dtype=dtype, use_safetensors=True, trust_remote_code=False
        )
        if adapter:
            from peft import PeftModel

            model = PeftModel.from_pretrained(model, adapter, torch_device="cpu")
        self._model, self._device, self._text = model.to(device).eval(), device, prompt
        self.ending: tuple[int, ...] = ()
        if self._translates:
            *marks, end = self._tokenizer(text_target="").input_ids
            self._prompt, self.ending = [config.decoder_start_token_id, *marks], (end,)
            return
        starts = self._tokenizer.bos_token_id, self._tokenizer.eos_token_id
        if (start := next((piece for piece in starts if piece is not None), None)) is None:
            raise ModelError(f"{folder}: the tokenizer has no token to start a text with")
        self._prompt = [start, *self.encode(prompt)]

    def encode(self, text: str) -> list[int]:
        pieces = self._tokenizer.encode(text, add_special_tokens=False)
        return [self._tokenizer.unk_token_id if n in self.ending else n for n in pieces]

    def piece_name(self, piece: int) -> str:
        return str(self._tokenizer.convert_ids_to_tokens(piece))

    @torch.inference_mode()
    def score(self, sources: Sequence[str], trees: Sequence[PrefixTree]) -> list[list[float]]:
        branches = [
            (tree, path, children, source)
            for source, tree in zip(sources, trees, strict=True)
            for path, children in new_branches(tree)
        ]
        branches.sort(key=lambda branch: len(branch[1]))
        while branches:
            size = max(1, _TOKENS_PER_CALL // (len(self._prompt) + len(branches[-1][1])))
            self._run(branches[-size:])
            del branches[-size:]
        return [tree.memo for tree in trees]

    def _run(self, branches: Sequence[_Branch]) -> None:
        rows = [
            self._prompt + [tree.pieces[node] for node in path[1:]] for tree, path, *_ in branches
        ]
        width = max(map(len, rows))
        if width > getattr(self._model.config, "max_position_embeddings", width):
            raise ModelError(f"a sentence of {width} pieces is longer than the model can read")
        # Padding on the right cannot reach the positions before it, so no mask is needed.
        pieces = torch.tensor(
            [row + row[:1] * (width - len(row)) for row in rows], device=self._device
        )
        inputs = {"input_ids": pieces, "attention_mask": torch.ones_like(pieces)}
        if self._translates:
            texts = [self._text + branch[3] for branch in branches]
            read = self._tokenizer(texts, padding=True, return_tensors="pt").to(self._device)
            inputs = {name: read[name] for name in inputs} | {"decoder_input_ids": pieces}
        logits = self._model(**inputs, use_cache=False).logits
        for row, (tree, _, children, _) in zip(logits, branches, strict=True):
            for at, nodes in enumerate(children, len(self._prompt) - 1):
                if nodes:
                    scores = row[at].float().log_softmax(0)[[tree.pieces[node] for node in nodes]]
                    for node, score in zip(nodes, scores.tolist(), strict=True):
                        tree.memo[node] = score
