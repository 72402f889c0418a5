"""Which GPU a pytest process gets. It is decided before anything may start CUDA."""

import re

_UUID = re.compile(r"(GPU|MIG)-[0-9A-Za-z/-]+")


def visible_gpu(listed: str, worker: int, granted: str | None) -> str:
    """CUDA_VISIBLE_DEVICES for that worker. `granted` is its value so far, as from a scheduler."""
    wanted = [each.strip() for each in listed.split(",")]
    if not all(re.fullmatch(r"[0-9]+", each) or _UUID.fullmatch(each) for each in wanted):
        raise ValueError(f"takes device numbers such as 0,1, or UUIDs, not {listed!r}")
    if granted is None:
        return wanted[worker % len(wanted)]
    pool = [each.strip() for each in granted.split(",")]
    if not (pool[0].isdecimal() or _UUID.fullmatch(pool[0])):
        return granted  # "", "-1" and the like hide every GPU, which stays so.
    return [_within(pool, each) for each in wanted][worker % len(wanted)]


def _within(pool: list[str], gpu: str) -> str:
    """Numbers count as in the process itself: 0 is the first that it was granted."""
    if gpu.isdecimal():
        if int(gpu) < len(pool):
            return pool[int(gpu)]
    # CUDA takes the start of a UUID too. Which one a number has, only CUDA could tell.
    elif any(each.isdecimal() or each.startswith(gpu) or gpu.startswith(each) for each in pool):
        return gpu
    raise ValueError(
        f"has {gpu}, which is not among the {len(pool)} of CUDA_VISIBLE_DEVICES={','.join(pool)}; "
        "those count from 0"
    )
