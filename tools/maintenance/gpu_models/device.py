"""Runs the instructions of instructions.cu on GPU 0."""

import ctypes
import enum
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint32]


class Instruction(enum.IntEnum):
    SINE = 0
    LOG2 = 1
    ROOT = 2
    RECIPROCAL = 3


class Device:
    def __init__(self) -> None:
        source = Path(__file__).with_name("instructions.cu")
        with tempfile.TemporaryDirectory() as folder:
            library = Path(folder, "instructions.so")
            command = ["nvcc", "-arch=native", "-shared", "-Xcompiler=-fPIC", "-o", str(library)]
            try:
                subprocess.run([*command, str(source)], check=True)
            except (OSError, subprocess.CalledProcessError) as error:
                raise SystemExit(f"cannot compile {source} with nvcc: {error}") from None
            self._run_instruction = ctypes.CDLL(str(library)).run_instruction
        self._run_instruction.argtypes = [ctypes.c_int, ctypes.c_void_p, ctypes.c_int64]
        self._run_instruction.restype = ctypes.c_char_p

    def run(self, instruction: Instruction, inputs: Words) -> Words:
        """The bits of the results for the f32 values with these bits."""
        values = inputs.copy()
        if problem := self._run_instruction(instruction, values.ctypes.data, values.size):
            raise SystemExit(f"cannot measure the GPU: {problem.decode()}")
        return values
