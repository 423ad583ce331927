"""MD5, as in RFC 1321. Some puzzles hash each state to find its moves."""

import math
from typing import Any

MASK = 2**32 - 1
SINES = tuple(int(abs(math.sin(step + 1)) * 2**32) for step in range(64))
SHIFTS = 7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21


def hexdigest(text: str) -> Any:
    """The MD5 digest of an ASCII text, in hexadecimal."""
    assert text.isascii()
    words = [0] * (16 * ((len(text) + 8) // 64 + 1))
    for at, letter in enumerate(text + "\x80"):
        words[at >> 2] |= ord(letter) << 8 * (at & 3)
    words[-2] = 8 * len(text)
    state = 0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476
    for start in range(0, len(words), 16):
        state = compress(state, words[start : start + 16])
    return "".join(["0123456789abcdef"[word >> 4 * (at ^ 1) & 15] for word in state for at in range(8)])


def compress(state: tuple[int, int, int, int], block: list[int]) -> tuple[int, int, int, int]:
    a, b, c, d = state
    for step in range(64):
        if step < 16:
            mixed, at = b & c | ~b & d, step
        elif step < 32:
            mixed, at = d & b | ~d & c, 5 * step + 1
        elif step < 48:
            mixed, at = b ^ c ^ d, 3 * step + 5
        else:
            mixed, at = c ^ (b | ~d), 7 * step
        total, shift = (a + mixed + SINES[step] + block[at & 15]) & MASK, SHIFTS[step >> 4 << 2 | step & 3]
        a, b, c, d = d, (b + (total << shift | total >> 32 - shift)) & MASK, b, c
    return state[0] + a & MASK, state[1] + b & MASK, state[2] + c & MASK, state[3] + d & MASK
