"""Hooks for CUDA graphs. A replay moves the generators past all that the graph draws."""

import importlib
import weakref
from typing import Any

from .patches import Function, Patches
from .recorder import IN_TRAINING_GRAPH, RECORDER
from .torch_generators import CUDA

torch: Any = importlib.import_module("torch")


def install(patches: Patches) -> None:
    registered: weakref.WeakKeyDictionary[Any, list[Any]] = weakref.WeakKeyDictionary()
    training: weakref.WeakSet[Any] = weakref.WeakSet()

    def ending_capture(original: Function) -> Function:
        def end(self: Any) -> Any:
            if RECORDER.thread.has_captured_backward:
                training.add(self)
            RECORDER.thread.has_captured_backward = False
            return original(self)

        return end

    def registering(original: Function) -> Function:
        def register(self: Any, generator: Any) -> Any:
            registered.setdefault(self, []).append(generator)
            return original(self, generator)

        return register

    def replaying(original: Function) -> Function:
        def replay(self: Any) -> Any:
            listed = (*torch.cuda.default_generators, *registered.get(self, ()))
            generators = [(CUDA, each) for each in listed]
            RECORDER.look_at(generators)
            result = original(self)
            is_whole_step = self in training and torch._C._current_graph_task_id() < 0
            RECORDER.look_at(generators, "graph_replay", IN_TRAINING_GRAPH * is_whole_step)
            return result

        return replay

    patches.wrap(torch.cuda.CUDAGraph, "register_generator_state", registering)
    patches.wrap(torch.cuda.CUDAGraph, "capture_end", ending_capture)
    patches.wrap(torch.cuda.CUDAGraph, "replay", replaying)
