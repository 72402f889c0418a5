#!/usr/bin/env python3
"""Fits the polynomials of the `portable` profile by the Remez exchange. Needs mpmath.

Rewrites impl/base/portable_constants.hpp and the tables in docs/portable.md. With --check it
writes nothing, and exits 1 if either differs from a fresh fit. A new coefficient is a new stream.
"""

import argparse
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from mpmath import mp  # type: ignore[import-untyped]

Real: TypeAlias = Any  # mpmath has no annotations.
Curve: TypeAlias = Callable[[Real], Real]

ROOT = Path(__file__).resolve().parents[2]
HEADER = ROOT / "impl/base/portable_constants.hpp"
MANUAL = ROOT / "docs/portable.md"
GRID_POINTS = 400
EXCHANGES = 8
PRECISION = {"float": 24, "double": 53}
# Coefficients in: the logarithm, the shorter one under the square root, sine and cosine.
TERMS = {"float": (9, 8, 5, 5), "double": (21, 20, 9, 9)}
# The ends of the quantile's pieces, in sqrt(w). The first piece is a polynomial in w itself.
QUANTILE_ENDS = (0.0, 2.5, 4.5, 10.0, 23.0)
QUANTILE_TERMS = 24


@dataclass(frozen=True)
class Table:
    name: str
    ctype: str
    coefficients: list[float]

    def rows(self, suffix: str = "") -> list[str]:
        """Hexadecimal literals, three a row."""
        texts = [re.sub(r"\.?0*p", "p", value.hex()) + suffix for value in self.coefficients]
        return [", ".join(texts[at : at + 3]) for at in range(0, len(texts), 3)]


def alternating_peaks(errors: list[Real], count: int) -> list[int]:
    """The index of the largest error in each run of one sign, less the smaller outer ones."""
    peaks: list[int] = []
    for index, error in enumerate(errors):
        if not peaks or (error > 0) != (errors[peaks[-1]] > 0):
            peaks.append(index)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = index
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def minimax(curve: Curve, weight: Callable[[Real, Real], Real], span: Real, terms: int) -> Real:
    """Coefficients, lowest first, that minimise the largest weight(x, y) * |p(x) - y| on span."""
    low, high = span
    angles = (mp.pi * (index + 0.5) / GRID_POINTS for index in range(GRID_POINTS))
    xs = [low + (high - low) * (1 - mp.cos(angle)) / 2 for angle in angles]
    points = [(x, y, weight(x, y)) for x, y in zip(xs, map(curve, xs), strict=True)]
    peaks = [index * (GRID_POINTS - 1) // terms for index in range(terms + 1)]
    for _ in range(EXCHANGES):
        chosen = [points[index] for index in peaks]
        system = [
            [x**power for power in range(terms)] + [(-1) ** row / w]
            for row, (x, _, w) in enumerate(chosen)
        ]
        fit = list(mp.lu_solve(system, [y for _, y, _ in chosen]))[:terms]
        errors = [(mp.polyval(fit[::-1], x) - y) * w for x, y, w in points]
        peaks, before = alternating_peaks(errors, terms + 1), peaks
        if peaks == before:
            break
    return fit


def table_of(name: str, ctype: str, fit: list[Real]) -> Table:
    with mp.workprec(PRECISION[ctype]):
        return Table(name, ctype, [float(+mp.mpf(value)) for value in fit])


def fit_log(terms: int) -> list[Real]:
    """ln(1 + f) / f in relative error, with the constant term held at 1."""
    span = (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1)
    rest = minimax(
        lambda f: (mp.log1p(f) / f - 1) / f, lambda f, y: abs(f) / (1 + f * y), span, terms - 1
    )
    return [1, *rest]


def fit_sine(terms: int) -> Real:
    """sin(y pi / 2) / y in s = y * y, for the absolute error of the sine."""
    return minimax(
        lambda s: mp.sinpi(mp.sqrt(s) / 2) / mp.sqrt(s), lambda s, _: mp.sqrt(s), (0, 1), terms
    )


def fit_cosine(terms: int) -> list[Real]:
    """cos(y pi / 2) in s = y * y, in absolute error, with the constant term held at 1."""
    rest = minimax(lambda s: (mp.cospi(mp.sqrt(s) / 2) - 1) / s, lambda s, _: s, (0, 1), terms - 1)
    return [1, *rest]


def quantile_ratio(w: Real) -> Real:
    """z / t, where t = erf(z / sqrt 2) and w = -ln(1 - t * t)."""
    t = mp.sqrt(-mp.expm1(-w))
    log_tail = -w - mp.log(2 * (1 + t))
    z = mp.sqrt(2 * w)
    while True:  # Newton's method on the logarithm of the tail, which is concave.
        tail = mp.ncdf(-z)
        step = (mp.log(tail) - log_tail) * tail / mp.npdf(z)
        z += step
        if abs(step) < 1e-20:
            return z / t


def fit_quantile(piece: int) -> Table:
    power = 2 if piece == 0 else 1
    low, high = (end**power for end in QUANTILE_ENDS[piece : piece + 2])
    centre = (low + high) / 2
    fit = minimax(
        lambda x: quantile_ratio((x + centre) ** (2 // power)),
        lambda _, y: 1 / y,
        (low - centre, high - centre),
        QUANTILE_TERMS,
    )
    return table_of(f"Quantile{piece}", "double", fit)


def fit_elementary(ctype: str) -> list[Table]:
    names = ("Log", "RadiusLog", "Sine", "Cosine")
    fits = (fit_log, fit_log, fit_sine, fit_cosine)
    return [
        table_of(name, ctype, fit(terms))
        for name, fit, terms in zip(names, fits, TERMS[ctype], strict=True)
    ]


def braced(table: Table) -> str:
    rows = table.rows("F" if table.ctype == "float" else "")
    return "{\n      " + ",\n      ".join(rows) + "}"


def header_text(elementary: list[Table], quantile: list[Table]) -> str:
    lines = [
        "// Written by tools/maintenance/fit_polynomials.py.",
        "// docs/portable.md says what each table is for.",
        "#pragma once\n\n#include <array>\n\nnamespace rngcheck::detail {\n",
        "/// Coefficients, lowest power first.\ntemplate <class Real>\nstruct Polynomials;\n",
        "// clang-format off",
    ]
    for ctype in PRECISION:
        lines.append(f"template <>\nstruct Polynomials<{ctype}> {{")
        lines += [
            f"  static constexpr std::array<{ctype}, {len(table.coefficients)}> k{table.name} = "
            f"{braced(table)};"
            for table in elementary
            if table.ctype == ctype
        ]
        lines.append("};\n")
    ends = ", ".join(map(str, QUANTILE_ENDS))
    pieces = ",\n    ".join(map(braced, quantile))
    pieces_type = f"std::array<std::array<double, {QUANTILE_TERMS}>, {len(quantile)}>"
    lines += [
        "/// Where the pieces of kQuantile meet, in sqrt(w).",
        f"inline constexpr std::array<double, {len(QUANTILE_ENDS)}> kQuantileEnds = {{{ends}}};",
        f"inline constexpr {pieces_type} kQuantile = {{{{\n    {pieces}}}}};",
        "// clang-format on\n\n}  // namespace rngcheck::detail\n",
    ]
    return "\n".join(lines)


def manual_text(tables: list[Table]) -> str:
    """The manual, with the tables as its fenced block of type `coefficients`."""
    dtypes = {"float": "f32", "double": "f64"}
    block = "".join(
        f"{table.name} {dtypes[table.ctype]}\n  " + ",\n  ".join(table.rows()) + "\n"
        for table in tables
    )
    return re.sub(r"(?<=```coefficients\n)[^`]*", block, MANUAL.read_text())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    check = parser.parse_args().check
    mp.dps = 60
    elementary = [table for ctype in PRECISION for table in fit_elementary(ctype)]
    quantile = [fit_quantile(piece) for piece in range(len(QUANTILE_ENDS) - 1)]
    texts = {HEADER: header_text(elementary, quantile), MANUAL: manual_text(elementary + quantile)}
    stale = [path for path, text in texts.items() if not path.exists() or path.read_text() != text]
    for path in stale:
        print(f"{path.relative_to(ROOT)} {'differs from a fresh fit' if check else 'rewritten'}")
        if not check:
            path.write_text(texts[path])
    return int(check and bool(stale))


if __name__ == "__main__":
    sys.exit(main())
