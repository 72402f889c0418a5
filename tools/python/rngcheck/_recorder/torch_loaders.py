"""Hooks for how a job shares out its data: loaders and their workers, samplers, and ranks."""

import contextlib
import importlib
import os
import weakref
from collections.abc import Iterator, Sized
from typing import Any

from .log import Log
from .patches import Function, Patches
from .recorder import RECORDER

torch: Any = importlib.import_module("torch")
data: Any = importlib.import_module("torch.utils.data")


class _Known:
    """What a log knows of an object. An attribute would be pickled with it."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, str], tuple[Log, int]] = {}

    def set(self, log: Log, thing: object, what: str, number: int) -> int:
        key = id(thing), what
        if key not in self._numbers:
            weakref.finalize(thing, self._numbers.pop, key, None).atexit = False
        self._numbers[key] = log, number
        return number

    def get(self, log: Log | None, thing: object, what: str) -> int:
        own_log, number = self._numbers.get((id(thing), what), (None, 0))
        return number if own_log is log else 0


_known = _Known()
# By the line that iterates, and the class.
_last_datasets: dict[tuple[str, str], tuple[Log, weakref.ref[Any], int]] = {}


def _noting_site(what: str, original: Function) -> Function:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        RECORDER.safely(lambda log: _known.set(log, self, what, log.site()[0]))
        return original(self, *args, **kwargs)

    return method


@contextlib.contextmanager
def _within_epoch(epoch: int) -> Iterator[None]:
    thread = RECORDER.thread
    outer, thread.epoch = thread.epoch, epoch
    try:
        yield
    finally:
        thread.epoch = outer


def _series_of(log: Log, dataset: Any) -> int:
    """Loaders of one dataset have one number. So has one whose dataset replaces theirs."""
    if not type(dataset).__weakrefoffset__:
        return 0
    key = log.site()[1], type(dataset).__name__
    own_log, last, series = _last_datasets.get(key, (None, None, 0))
    if own_log is not log or last is None or last() is not None:
        series = log.new_number()
    series = _known.get(log, dataset, "series") or _known.set(log, dataset, "series", series)
    _last_datasets[key] = log, weakref.ref(dataset), series
    return series


def _describe_shard(log: Log, sampler: Any) -> tuple[object, ...]:
    sites = (_known.get(log, sampler, what) for what in ("made", "set_epoch"))
    return int(sampler.num_replicas), str(sampler.epoch), *sites


def _note_subclass(log: Log, loader: Any, epoch: int) -> None:
    """A DistributedSampler with an `__iter__` of its own meets no hook as it shuffles."""
    sampler = getattr(loader.batch_sampler, "__dict__", {}).get("sampler", loader.sampler)
    base = data.DistributedSampler
    if not isinstance(sampler, base) or type(sampler).__iter__ is base.__iter__:
        return
    if {"dataset", "num_replicas", "epoch"} <= vars(sampler).keys() and isinstance(
        sampler.dataset, Sized
    ):
        RECORDER.event(
            log, "subclass_shard", *_describe_shard(log, sampler), len(sampler.dataset), epoch
        )


def _begin_epoch(log: Log, loader: Any) -> None:
    number = _known.get(log, loader, "number")
    if not number:
        number = log.define(
            "loader",
            made=_known.get(log, loader, "made"),
            series=_series_of(log, loader.dataset),
            dataset=type(loader.dataset).__name__,
            is_iterable=isinstance(loader.dataset, data.IterableDataset),
        )
        _known.set(log, loader, "number", number)
    epoch = _known.set(log, loader, "epoch", log.new_number())
    RECORDER.event(log, "epoch", epoch, number)
    _note_subclass(log, loader, epoch)


def _note_workers(log: Log, iterator: Any, epoch: int) -> None:
    _known.set(log, iterator, "epoch", epoch)
    if pids := [worker.pid for worker in getattr(iterator, "_workers", ())]:
        RECORDER.event(log, "workers", epoch, pids)


def _iterating(original: Function) -> Function:
    def iterate(self: Any) -> Any:
        RECORDER.safely(_begin_epoch, self)
        epoch = _known.get(RECORDER.log, self, "epoch")
        with _within_epoch(epoch):
            iterator = original(self)
        if epoch:
            RECORDER.safely(_note_workers, iterator, epoch)
        return iterator

    return iterate


def _fetching(original: Function) -> Function:
    def fetch(self: Any) -> Any:
        if not (epoch := _known.get(RECORDER.log, self, "epoch")):
            return original(self)
        try:
            with _within_epoch(epoch):
                batch = original(self)
        except StopIteration:
            RECORDER.safely(RECORDER.event, "exhausted", epoch)
            raise
        RECORDER.safely(lambda log: RECORDER.event(log, "batch", epoch, *RECORDER.moment()))
        return batch

    return fetch


def _write_shard(log: Log, sampler: Any) -> None:
    RECORDER.event(log, "shard", *_describe_shard(log, sampler))


def _sharding(original: Function) -> Function:
    def iterate(self: Any) -> Any:
        if self.shuffle:
            RECORDER.safely(_write_shard, self)
        return original(self)

    return iterate


def _write_rank(log: Log, group: Any) -> None:
    names = ("MASTER_PORT", "TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT")
    job = " ".join(os.environ.get(name, "") for name in names)
    RECORDER.event(log, "rank", group.rank(), job)


def _joining(original: Function) -> Function:
    def join(group: Any) -> Any:
        if group is not None:
            RECORDER.safely(_write_rank, group)
        return original(group)

    return join


def _write_replicas(log: Log, model: Any) -> None:
    RECORDER.event(log, "replicas", torch.distributed.get_process_group_ranks(model.process_group))


def _replicating(original: Function) -> Function:
    def construct(self: Any, *args: Any, **kwargs: Any) -> None:
        original(self, *args, **kwargs)
        RECORDER.safely(_write_replicas, self)

    return construct


def install(patches: Patches) -> None:
    sampler = data.DistributedSampler
    patches.callback(_last_datasets.clear)
    patches.wrap(data.DataLoader, "__init__", lambda original: _noting_site("made", original))
    patches.wrap(data.DataLoader, "__iter__", _iterating)
    patches.wrap(data.dataloader._BaseDataLoaderIter, "__next__", _fetching)
    patches.wrap(sampler, "__init__", lambda original: _noting_site("made", original))
    patches.wrap(sampler, "set_epoch", lambda original: _noting_site("set_epoch", original))
    patches.wrap(sampler, "__iter__", _sharding)
    if torch.distributed.is_available():
        patches.wrap(torch.distributed.distributed_c10d, "_update_default_pg", _joining)
        patches.wrap(torch.nn.parallel.DistributedDataParallel, "__init__", _replicating)
        if torch.distributed.is_initialized():
            RECORDER.safely(_write_rank, torch.distributed.group.WORLD)
