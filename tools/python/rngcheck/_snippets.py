"""A few lines of plain framework code that show a failure. `fn` in them is the audited callable."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

from ._declaration import Declaration
from ._native import Experiment
from ._states import Sizes

_UNIFORM = None
Step = tuple[str, Sizes | None]
"""A variable to keep the result in, or none; and the call's sizes, or `_UNIFORM`."""


def _indented(lines: Sequence[str]) -> list[str]:
    return ["    " + line for line in lines]


@dataclass(frozen=True)
class Snippet:
    """The extension gives the fields from `contract` on, in this order."""

    declared: Declaration
    contract: str
    sizes: Sizes
    seed: int
    offset: int
    earlier: Sequence[Sizes]
    experiment: Experiment
    amount: int
    next_sizes: Sizes
    output: int
    index: int | None
    link: tuple[str, int, int, int] | None
    seeds: tuple[int, int] | None
    miscount: tuple[int, int, float, float, float, int] | None
    calls_before: int

    def text(self) -> str:
        """Empty for an experiment that has no short form."""
        if self.declared.driver.per_row or self.experiment in (Experiment.slope, Experiment.slices):
            return ""
        if self.link is not None and self._sees_stand_ins():
            return ""
        if self.link is not None:
            return "\n".join(self._related(*self.link))
        write = {
            "distribution": self._counted,
            "determinism": self._twice,
            "offset": self._in_a_row,
            "restore": self._restored,
            "agreement": self._against_reference,
            "seeds": self._under_seeds,
            "backward": self._backward,
            "stream": self._on_a_stream,
            "graph": self._replayed,
        }.get(self.contract, self._once)
        return "\n".join(write())

    def _sees_stand_ins(self) -> bool:
        """Whether the indices of a link are not those of the output's own elements."""
        law = self.declared.expects[self.output].lower()
        is_noise = law.startswith(("permutation", "sample", "rounding", "without-replacement"))
        return is_noise or self.output in self.declared.relations.related

    def _flat(self, expression: str, output: int | None = None) -> str:
        output = self.output if output is None else output
        returned = self.declared.driver.returned
        expression += returned.paths[output]
        if returned.list_dtype is not None:
            expression = f"numpy.array({expression})"
        if shared := self.declared.relations.repeating(output):
            cuts = (":1" if axis in shared else ":" for axis in range(shared[-1] + 1))
            expression += f"[{', '.join(cuts)}]"
        return expression + ".reshape(-1).tolist()"

    def _call(self, sizes: Sizes, seed: object, offset: int, function: str = "fn") -> str:
        position = () if self.declared.bank else (seed, offset)
        middle: Sequence[object] = self.declared.driver.arguments(sizes)
        if self.declared.inputs is not None:
            is_function = callable(self.declared.promises.inputs)
            middle = [f"*inputs({', '.join(map(str, middle))})" if is_function else "*inputs"]
        arguments = (*("next(keys)" for _ in self.declared.form.before), *middle, *position)
        return f"{function}({', '.join(map(str, arguments))})"

    def _start(self, seed: object) -> tuple[list[str], int]:
        """The lines that bring the state up to the failing call, and a stateless one's offset."""
        driver, bank = self.declared.driver, self.declared.bank
        if bank is None:
            return [], self.offset + sum(driver.advance(each, 0, 0) for each in self.earlier)
        lines = list(dict.fromkeys(each.idioms.seed.format(seed) for each in bank.generators))
        if self.offset:
            lines.append(bank.main.idioms.seek.format(self.offset))
        return lines + [self._call(each, seed, 0) for each in self.earlier], 0

    def _calls(self, seed: object, steps: Sequence[Step], function: str = "fn") -> list[str]:
        driver, bank = self.declared.driver, self.declared.bank
        if bank is None and self.declared.seed_bits < 64:
            seed = f"({seed}) % 2**{self.declared.seed_bits}"
        lines, offset = self._start(seed)
        for variable, sizes in steps:
            if sizes is _UNIFORM:
                assert bank is not None
                size = driver.layouts(self.sizes)[self.output].size
                lines.append(f"{variable} = {bank.main.idioms.uniform.format(size)}.tolist()")
                continue
            call = self._call(sizes, seed, offset, function)
            lines.append(f"{variable} = {self._flat(call)}" if variable else call)
            if bank is None:
                offset += driver.advance(sizes, 0, 0)
        return lines

    def _pair(self) -> list[str]:
        """Lines that put the two related outputs, under `seed`, into x and y."""
        x: Step = ("x", self.sizes)
        y: Step = ("y", self.next_sizes)
        if self.experiment == Experiment.other_output:
            *lines, call = self._calls("seed", [("", self.sizes)])
            both = f"x, y = {self._flat('out')}, {self._flat('out', self.amount)}"
            return [*lines, f"out = {call}", both]
        if self.experiment == Experiment.call_for_seed:
            return self._calls("seed + 1", [x]) + self._calls("seed", [("", self.sizes), y])
        if self.experiment == Experiment.offset_for_seed:
            later = dataclasses.replace(self, offset=self.offset + self.amount)
            seed = f"seed * {2 ** self.amount.bit_length()}"
            return self._calls(f"{seed} + {self.amount}", [x]) + later._calls(seed, [y])
        if self.contract == "independent":
            return [*self._calls("seed", [x]), "y = x"]
        if self.contract == "seeds" and self.experiment in (Experiment.flip, Experiment.plus):
            other = f"seed {'^' if self.experiment == Experiment.flip else '+'} {self.amount}"
            return self._calls("seed", [x]) + self._calls(other, [y])
        if self.contract != "disjoint":
            return []
        unseen: Step = ("", self.sizes)
        between = [unseen] * (self.amount - 1 if self.experiment == Experiment.later else 0)
        beside: dict[Experiment, list[Step]] = {
            Experiment.before_neighbour: [x, ("y", _UNIFORM)],
            Experiment.after_neighbour: [("x", _UNIFORM), y],
        }
        return self._calls("seed", beside.get(self.experiment, [x, *between, y]))

    def _related(self, kind: str, i: int, j: int, seed: int) -> list[str]:
        pair = self._pair()
        if not pair:
            return []
        if kind == "run":
            shown = f"print(x[{i}:{i + 8}], y[{j}:{j + 8}])  # they start alike"
            return [f"seed = {seed}", *pair, shown]
        if kind == "repeat":
            shown = f"print(x[{i}], y[{j}])  # equal under every seed"
            return ["for seed in range(16):", *_indented([*pair, shown])]
        return [
            "pairs = []",
            "for seed in range(16):",
            *_indented([*pair, f"pairs += zip(x[{i}:], y[{j}:])"]),
            "print(numpy.corrcoef(*zip(*pairs))[0, 1])  # near 0 if they are unrelated",
        ]

    def _element(self, variable: str) -> str:
        return f"{variable}[{self.index}]" if self.index is not None else f"{variable}[:8]"

    def _once(self) -> list[str]:
        if self.contract not in ("range", "golden") or self.experiment == Experiment.bulk:
            return []
        unseen: Step = ("", self.sizes)
        *before, call = self._calls(self.seed, [*[unseen] * self.calls_before, ("x", self.sizes)])
        if self.calls_before:
            loop = [f"for _ in range({self.calls_before}):", *_indented(before[-1:])]
            before[-self.calls_before :] = loop if self.declared.bank else []
        return [*before, call, f"print({self._element('x')})"]

    def _counted(self) -> list[str]:
        """Enough values to show a misfit, counted where they were furthest off."""
        if self.experiment == Experiment.distinct:
            draw = self._calls(self.seed, [("x", self.sizes)])
            return [*draw, "print(len(x) - len(set(x)))  # repeats; should be about 0"]
        if self.miscount is None and self._sees_stand_ins():
            return []
        start, step, low, high, share, repeats = self.miscount or (0, 1, -math.inf, math.inf, 1, 1)
        values = "numpy.array(x" + (f"[{start}::{step}])" if (start, step) != (0, 1) else ")")
        if self.experiment == Experiment.residue_calls:
            values += " % 8"
        if self.declared.expects[self.output].startswith("dropout"):
            values += " != 0"
        ends = [f"(x >= {low!r})"] * (low > -math.inf) + [f"(x < {high!r})"] * (high < math.inf)
        call = self._calls("seed", [("x", self.sizes)])
        loop = f"for seed in range({repeats * self._calls_judged()}):"
        if ends and self.experiment == Experiment.bulk:  # Too many to keep.
            counting = [
                f"x = {values}",
                f"count += numpy.sum({' & '.join(ends)})",
                "size += x.size",
            ]
            return [
                "count = size = 0",
                loop,
                *_indented([*call, *counting]),
                f'print("observed", count, "expected", size * {share:.9g})',
            ]
        draw = [*call, f"parts.append({values})"]
        shown = (
            f'print("observed", numpy.sum({" & ".join(ends)}), "expected", x.size * {share:.6g})'
        )
        return [
            "parts = []",
            loop,
            *_indented(draw),
            "x = numpy.concatenate(parts)",
            shown if ends else 'print("mean", x.mean(), "std", x.std())',
        ]

    def _calls_judged(self) -> int:
        """The audit makes fewer calls than planned of an output that is larger than its sizes."""
        if self.experiment == Experiment.bulk:
            return self.amount
        elements = self.declared.driver.layouts(self.sizes)[self.output].size
        return max(self.amount // max(elements // max(math.prod(self.sizes), 1), 1), 1)

    def _compared(self, second: Sequence[str]) -> list[str]:
        first = self._calls(self.seed, [("x", self.sizes)])
        return [*first, *second, "print(x == y)  # should be True"]

    def _twice(self) -> list[str]:
        if self.seeds is not None:
            first, second = (self._calls(self.seeds[0], [(name, self.sizes)]) for name in "xy")
            return [
                *first,
                "import time; time.sleep(1)",
                *second,
                "print(x == y)  # should be True",
            ]
        other_call = self._call(self.sizes, self.seed, 0)
        return self._compared([other_call, *self._calls(self.seed, [("y", self.sizes)])])

    def _against_reference(self) -> list[str]:
        if self.declared.reference is None:
            return []
        return self._compared(self._calls(self.seed, [("y", self.sizes)], "reference"))

    def _in_a_row(self) -> list[str]:
        if self.experiment != Experiment.moves_on:
            return []
        calls = self._calls(self.seed, [("x", self.sizes), ("y", self.sizes)])
        return [*calls, "print(x == y)  # should be False"]

    def _under_seeds(self) -> list[str]:
        if self.seeds is not None:
            one, other = self.seeds
            calls = self._calls(one, [("x", self.sizes)]) + self._calls(other, [("y", self.sizes)])
            return [*calls, "print(x == y)  # should be False"]
        if self.experiment == Experiment.first_draws:
            shown = f"print({self._element('x')})  # it follows the seed"
            return [
                "for seed in range(16):",
                *_indented([*self._calls("seed", [("x", self.sizes)]), shown]),
            ]
        if self.experiment == Experiment.matters:
            draws = [*self._calls("seed", [("x", self.sizes)]), "outputs.add(str(x))"]
            return [
                "outputs = set()",
                "for seed in range(64):",
                *_indented(draws),
                "print(len(outputs))  # should be 64",
            ]
        seed = self.amount if self.experiment == Experiment.not_stuck else self.seed
        calls = self._calls(seed, [("x", self.sizes)]) + self._calls(7, [("y", self.sizes)])
        return [*calls, "print(x[:8], y[:8])"]

    def _restored(self) -> list[str]:
        if self.declared.bank is None or self.declared.form.before:
            return []
        idioms = self.declared.bank.main.idioms
        call = self._flat(self._call(self.sizes, self.seed, 0))
        return [
            *self._start(self.seed)[0],
            f"saved = {idioms.save}",
            f"x = {call}",
            idioms.restore.format("saved"),
            f"y = {call}",
            "print(x == y)  # should be True",
        ]

    def _backward(self) -> list[str]:
        lines, offset = self._start(self.seed)
        paths = self.declared.driver.returned.paths
        first, mask = (f"out{paths[output]}" for output in (0, self.declared.mask or 0))
        return [
            *lines,
            f"out = {self._call(self.sizes, self.seed, offset)}",
            f"{first}.backward(torch.rand_like({first}) + 0.5)",
            f"print(torch.equal({mask} != 0, leaf.grad != 0))  # leaf is its input; should be True",
        ]

    def _on_a_stream(self) -> list[str]:
        calls = self._calls(self.seed, [("y", self.sizes)])
        return self._compared(
            [
                "torch.cuda._sleep(10**9)  # holds back the default stream",
                "with torch.cuda.stream(torch.cuda.Stream()):",
                *_indented(calls),
            ]
        )

    def _replayed(self) -> list[str]:
        return [
            "graph = torch.cuda.CUDAGraph()",
            "with torch.cuda.graph(graph):",
            f"    out = {self._call(self.sizes, self.seed, self.offset)}",
            "for _ in range(2):",
            "    graph.replay()",
            f"    print({self._flat('out')}[:8])  # should be what eager calls give",
        ]
