"""The loops for which torch has no fast CPU kernel, compiled by numba.

The large ones have a twin that spreads them over threads. Forked workers use the plain one, as
OpenMP's threads do not survive a fork.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from threading import get_ident
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Shorts = NDArray[np.int16]
type Places = NDArray[np.int64]

ROWS, COLUMNS = 4, 16
"""A tile of a product. Its sums stay in AVX2's registers."""
_LENGTH = 32_000
"""Rows are scaled to this Euclidean length, so no element overflows 16 bits and no product 32."""
_BLOCK = 16 * ROWS
_MATHS = {"reassoc", "contract", "arcp", "nsz"}


def _compiled(parallel: bool = False) -> Callable[[Callable[..., Any]], Any]:
    def compile_(function: Callable[..., Any]) -> Any:
        options = {"nogil": True, "fastmath": _MATHS, "error_model": "numpy", "parallel": parallel}
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
            return numba.njit(**options)(function)

    return compile_


def _threads() -> int:
    if (threads := min(torch.get_num_threads(), numba.config.NUMBA_NUM_THREADS)) > 1:
        _use(threads, get_ident())
    return threads


@lru_cache(maxsize=1)
def _use(threads: int, caller: int) -> None:
    """The setting is the calling thread's own, and slow to make."""
    numba.set_num_threads(threads)


def attend(
    queries: Floats, memory: Floats, tips: Places, parents: Places, bias: Floats, scale: float
) -> Floats:
    """Return each query's attention to the slot `tips[query]` and its ancestors.

    Memory is [slot, key or value, head, size]. `bias` is by steps from the tip and by head, and
    has a row for each slot of the longest chain.
    """
    seen = np.zeros(queries.shape, np.float32)
    loop = _attend_together if _threads() > 1 else _attend
    loop(queries, memory, tips, parents, bias, np.float32(scale), seen)
    return seen


@_compiled()
def _attend(
    queries: Floats,
    memory: Floats,
    tips: Places,
    parents: Places,
    bias: Floats,
    scale: np.float32,
    seen: Floats,
) -> None:
    _, heads, size = queries.shape
    group = heads // memory.shape[2]
    chain, shares = np.empty(len(bias), np.int64), np.empty(len(bias), np.float32)
    for token in range(len(queries)):
        count, slot = 0, tips[token]
        while slot >= 0:
            chain[count], count, slot = slot, count + 1, parents[slot]
        for head in range(heads):
            query, result, shared = queries[token, head], seen[token, head], head // group
            top = np.float32(-1e30)
            for step in range(count):
                key, score = memory[chain[step], 0, shared], np.float32(0)
                for at in range(size):
                    score += query[at] * key[at]
                shares[step] = score * scale + bias[step, head]
                top = max(top, shares[step])
            total = np.float32(0)
            for step in range(count):
                value, share = memory[chain[step], 1, shared], np.exp(shares[step] - top)
                total += share
                for at in range(size):
                    result[at] += share * value[at]
            for at in range(size):
                result[at] /= total


@_compiled(parallel=True)
def _attend_together(
    queries: Floats,
    memory: Floats,
    tips: Places,
    parents: Places,
    bias: Floats,
    scale: np.float32,
    seen: Floats,
) -> None:
    for token in numba.prange(len(queries)):
        one = slice(token, token + 1)
        _attend(queries[one], memory, tips[one], parents, bias, scale, seen[one])


@_compiled()
def normalise(rows: Floats, weight: Floats, epsilon: float) -> Floats:
    """Return each row over its root mean square, times a weight."""
    count, width = rows.shape
    result = np.empty((count, width), np.float32)
    for row in range(count):
        square = np.float32(0)
        for at in range(width):
            square += rows[row, at] * rows[row, at]
        factor = np.float32(1 / np.sqrt(square / width + epsilon))
        for at in range(width):
            result[row, at] = rows[row, at] * factor * weight[at]
    return result


@_compiled()
def quantise(rows: Floats, multiple: int) -> tuple[Shorts, Floats]:
    """Return rows as integers, filled up to a multiple of this many, and the scale of each."""
    count, width = rows.shape
    whole = np.zeros((count + -count % multiple, width + width % 2), np.int16)
    scales = np.zeros(len(whole), np.float32)
    for row in range(count):
        square = np.float32(1e-30)
        for at in range(width):
            square += rows[row, at] * rows[row, at]
        scales[row] = np.sqrt(square) / _LENGTH
        factor = np.float32(1) / scales[row]
        for at in range(width):
            whole[row, at] = np.int32(np.rint(rows[row, at] * factor))
    return whole, scales


@_compiled()
def pack(rows: Floats, pairs: NDArray[np.int32], scales: Floats) -> None:
    """Quantise a matrix into panels: [panel, pair of inputs, column]."""
    for panel in range(len(pairs)):
        columns = slice(panel * COLUMNS, (panel + 1) * COLUMNS)
        whole, scales[columns] = quantise(rows[columns], COLUMNS)
        source = whole.view(np.int32)
        for pair in range(pairs.shape[1]):
            for column in range(COLUMNS):
                pairs[panel, pair, column] = source[column, pair]


def multiply(rows: Floats, panels: Shorts, scales: Floats, bias: Floats) -> Floats:
    """Return rows times a quantised matrix. A panel has each column's inputs, pair by pair."""
    whole, sizes = quantise(rows, ROWS)
    product = np.empty((len(whole), len(scales)), np.float32)
    if (threads := _threads()) > 1:
        _multiply_together(whole, sizes, panels, scales, bias, product, threads)
    else:
        _multiply(whole, sizes, panels, scales, bias, product, 0, len(panels))
    return product[: len(rows)]


@_compiled()
def _multiply(
    whole: Shorts,
    sizes: Floats,
    panels: Shorts,
    scales: Floats,
    bias: Floats,
    product: Floats,
    first: int,
    last: int,
) -> None:
    sums = np.empty((_BLOCK, COLUMNS), np.int32)
    for block in range(0, len(whole), _BLOCK):
        count = min(_BLOCK, len(whole) - block)
        for panel in range(first, last):
            for row in range(0, count, ROWS):
                left = whole.ctypes.data + (block + row) * whole.strides[0]
                right = panels.ctypes.data + panel * panels.strides[0]
                _tile(left, right, panels.shape[1], sums.ctypes.data + row * sums.strides[0])
            for row in range(count):
                size = sizes[block + row]
                for at in range(COLUMNS):
                    column = np.uint64(panel * COLUMNS + at)
                    value = np.float32(sums[row, at]) * size * scales[column] + bias[column]
                    product[block + row, column] = value


@_compiled(parallel=True)
def _multiply_together(
    whole: Shorts,
    sizes: Floats,
    panels: Shorts,
    scales: Floats,
    bias: Floats,
    product: Floats,
    parts: int,
) -> None:
    for part in numba.prange(parts):
        first, last = (
            np.int64(part) * len(panels) // parts,
            np.int64(part + 1) * len(panels) // parts,
        )
        _multiply(whole, sizes, panels, scales, bias, product, first, last)


@intrinsic  # type: ignore[untyped-decorator]
def _tile(typing: Any, left: Any, right: Any, pairs: Any, sums: Any) -> Any:
    """Multiply `ROWS` rows by a panel, given their addresses.

    This names the instruction `vpmaddwd`, which does twice the work of an fp32 multiply-add and
    which LLVM does not find by itself.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pair, index = ir.IntType(32), ir.IntType(64)
        lanes, halves = ir.VectorType(pair, 8), ir.VectorType(ir.IntType(16), 16)
        instruction = numba.core.cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(lanes, [halves, halves]), "llvm.x86.avx2.pmadd.wd"
        )
        left, right, pairs, sums = arguments

        def place(address: Any, kind: Any, number: Any) -> Any:
            return builder.gep(builder.inttoptr(address, kind.as_pointer()), [number])

        wide = COLUMNS // 8
        totals = [
            numba.core.cgutils.alloca_once_value(builder, lanes(None)) for _ in range(ROWS * wide)
        ]
        with numba.core.cgutils.for_range(builder, pairs) as loop:
            first = builder.mul(loop.index, index(wide))
            places = [place(right, halves, builder.add(first, index(n))) for n in range(wide)]
            weights = [builder.load(each, align=2) for each in places]
            for row in range(ROWS):
                number = builder.add(builder.mul(pairs, index(row)), loop.index)
                one = builder.load(place(left, pair, number), align=2)
                one = builder.insert_element(lanes(None), one, pair(0))
                spread = builder.bitcast(builder.shuffle_vector(one, one, lanes(None)), halves)
                for weight, total in zip(weights, totals[row * wide :], strict=False):
                    more = builder.call(instruction, [spread, weight])
                    builder.store(builder.add(builder.load(total), more), total)
        for number, total in enumerate(totals):
            builder.store(builder.load(total), place(sums, lanes, index(number)), align=4)

    return numba.void(numba.int64, numba.int64, numba.int64, numba.int64), generate
