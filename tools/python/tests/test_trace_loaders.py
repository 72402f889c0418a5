"""`workers`, `epochs`, `ranks`, `sampler` and `seeded`: each fault beside its twin."""

import functools
import multiprocessing
import random
import tempfile

import numpy as np
import pytest
from conftest import framework
from tracing import assert_finds, assert_passes, cli, failures_in, record, script, traced

pytestmark = pytest.mark.filterwarnings("ignore:.*(use of fork|worker processes in total)")


@pytest.fixture(autouse=True)
def _names():
    global torch, data
    torch, data = framework("torch"), framework("torch.utils.data")


class Items:
    def __init__(self, draw=lambda index: 0):
        self.draw = draw

    def __len__(self):
        return 16

    def __getitem__(self, index):
        return torch.ones(4) * self.draw(index)


def loader_of(dataset, workers=2, **options):
    context = "fork" if workers else None
    return data.DataLoader(
        dataset, 2, num_workers=workers, multiprocessing_context=context, **options
    )


def train(loader_at, epochs=2, after=lambda: None):
    model = torch.nn.Linear(4, 1)
    for epoch in range(epochs):
        for batch in loader_at(epoch):
            model(batch).sum().backward()
        after()


def report_of(program, *arguments):
    def seeded():
        torch.manual_seed(0)
        program(*arguments)

    return traced(seeded).report()


@pytest.mark.parametrize("source", ["torch", "numpy", "legacy", "random"])
@pytest.mark.parametrize("fault", [True, False])
def test_workers_get_a_copy_of_a_generator(source, fault):
    def program():
        own = torch.Generator().manual_seed(1)  # here
        rng, legacy = np.random.default_rng(1), np.random.RandomState(1)  # here
        python = random.Random(1)  # here
        draws = {
            "torch": lambda _: torch.rand((), generator=own if fault else None),
            "numpy": lambda _: (rng if fault else np.random).normal(),
            "legacy": lambda _: (legacy if fault else np.random).normal(),
            "random": lambda _: (python if fault else random).random(),
        }
        loader = loader_of(Items(draws[source]))
        train(lambda _: loader)

    # The epochs repeat too, by the same cause.
    (assert_finds if fault else assert_passes)(report_of(program), "workers")


@pytest.mark.parametrize(
    ("seed_of", "contract"),
    [(lambda worker: 3, "workers"), (lambda worker: worker, "epochs"), (None, "")],
)
def test_seeds_from_worker_init_fn(seed_of, contract):
    def start(worker):
        np.random.seed(seed_of(worker) if seed_of else torch.initial_seed() % 2**32)  # here

    loader = loader_of(Items(lambda _: np.random.rand()), worker_init_fn=start)
    report = report_of(train, lambda _: loader)
    assert_finds(report, contract) if contract else assert_passes(report, "epochs")


def test_a_seed_from_a_copied_generator_is_blamed_on_the_copy():
    def program():
        rng = np.random.default_rng(1)  # here

        def draw(_):
            torch.manual_seed(int(rng.integers(2**31)))
            return torch.rand(())

        list(loader_of(Items(draw)))

    report = report_of(program)
    assert_finds(report, "workers")
    assert report["workers"].subject.endswith(f":{program.__code__.co_firstlineno + 1}")


def test_a_streams_workers_may_agree_on_its_order():
    class Stream(data.IterableDataset):
        def __iter__(self):
            worker = data.get_worker_info()
            for shard in np.random.default_rng(0).permutation(8)[worker.id :: worker.num_workers]:
                yield shard + np.random.rand()

    assert_passes(report_of(lambda: list(loader_of(Stream()))), "workers")


@pytest.mark.parametrize("fault", [True, False])
def test_an_item_with_a_seed_of_its_own_may_come_twice(fault):
    dataset = Items(lambda index: np.random.default_rng(0 if fault else index).random())  # here
    sampler = [*range(14), 0, 1]
    report = report_of(lambda: list(loader_of(dataset, sampler=sampler)))
    (assert_finds if fault else assert_passes)(report, "workers")


@pytest.mark.parametrize("fault", [True, False])
def test_forked_processes_get_a_copy_of_numpys_global_generator(fault):
    def work(task):
        (np.random if fault else np.random.default_rng(task)).normal(size=4)

    def program():
        np.random.seed(0)  # here
        for task in range(2):
            child = multiprocessing.get_context("fork").Process(target=work, args=(task,))
            child.start()
            child.join()

    report = report_of(program)
    assert_finds(report, "workers") if fault else report.raise_for_failures()


def test_spawned_workers_are_traced_to_the_line_in_their_parent(tmp_path):
    job = script(
        tmp_path,
        """\
        import numpy as np, torch
        class Noisy:
            def __init__(self): self.rng = np.random.default_rng(0)
            def __len__(self): return 4
            def __getitem__(self, i): return self.rng.normal() + np.random.rand()
        torch.manual_seed(0)
        table = torch.rand(3)
        if __name__ == "__main__":
            torch.multiprocessing.set_start_method("spawn")
            list(torch.utils.data.DataLoader(Noisy(), num_workers=2))
        """,
    )
    assert record("trace", job, cwd=tmp_path).returncode == 1
    found = [(each["subject"], each["contract"]) for each in failures_in(tmp_path / "trace")]
    assert found == [("job.py:3", "workers")]


def a_sampler_stays_at_epoch_0(fault):
    sampler = data.DistributedSampler(Items(), num_replicas=2, rank=0)  # here
    loader = loader_of(Items(), 0, sampler=sampler)

    def at(epoch):
        if not fault:
            sampler.set_epoch(epoch)
        return loader

    train(at)


def each_epoch_has_a_new_loader(fault):
    def at(epoch):
        generator = torch.Generator().manual_seed(0 if fault else epoch)  # here
        return loader_of(Items(), 0, shuffle=True, generator=generator)

    train(at)


def evaluation_reseeds_the_loader(fault):
    def evaluate():
        with torch.random.fork_rng([], enabled=not fault):
            torch.manual_seed(1)  # here

    loader = loader_of(Items(lambda _: np.random.rand()), shuffle=True)
    train(lambda _: loader, 3, evaluate)


def persistent_workers_seed_by_item(fault):
    def draw(index):
        return np.random.default_rng(index if fault else np.random.randint(2**31)).random()  # here

    loader = loader_of(Items(draw), persistent_workers=True)
    train(lambda _: loader)


def a_helper_seeds_every_framework(fault):
    def seed_all(seed):
        random.seed(seed)
        np.random.seed(seed)
        torch.manual_seed(seed)

    seed_all(0)
    loader = loader_of(Items(lambda _: np.random.rand() + random.random()), 0, shuffle=True)
    train(lambda _: loader, 3, lambda: fault and seed_all(5))  # here


@pytest.mark.parametrize(
    "program",
    [
        a_helper_seeds_every_framework,
        a_sampler_stays_at_epoch_0,
        each_epoch_has_a_new_loader,
        evaluation_reseeds_the_loader,
        persistent_workers_seed_by_item,
    ],
)
def test_epochs(program):
    assert_finds(report_of(program, True), "epochs")
    assert_passes(report_of(program, False), "epochs")


@pytest.mark.parametrize("grad", [True, False])
def test_a_validation_loader_may_repeat(grad):
    training = loader_of(Items(), 0, shuffle=True)
    validation = loader_of(Items(lambda _: np.random.rand()), worker_init_fn=np.random.seed)

    def evaluate():
        with torch.set_grad_enabled(grad):
            list(validation)

    report = report_of(train, lambda _: training, 3, evaluate)
    assert_passes(report, "epochs")
    assert "not trained on" in report["epochs"].notes[0]


def test_two_loaders_from_one_helper_may_shuffle_alike():
    loaders = [
        loader_of(Items(), 0, shuffle=True, generator=torch.Generator().manual_seed(0))
        for _ in range(2)
    ]
    assert_passes(report_of(train, lambda epoch: loaders[epoch % 2], 4), "epochs")


def test_an_endless_iteration_repeats_its_shuffle():
    def program():
        sampler = data.DistributedSampler(Items(), num_replicas=1, rank=0)  # here
        loader = loader_of(Items(), 0, sampler=(i for _ in range(2) for i in sampler))
        train(lambda _: loader, 1)

    assert_finds(report_of(program), "epochs")


def test_each_worker_may_build_one_table():
    table = functools.cache(lambda: np.random.default_rng(0).normal(size=16))
    loader = loader_of(Items(lambda index: table()[index] + np.random.rand()))
    report = report_of(train, lambda _: loader)
    assert_passes(report, "workers")
    assert_passes(report, "epochs")


def test_a_streams_items_may_not_be_permutations_from_a_copy():
    def program():
        rng = np.random.default_rng(0)  # here

        class Stream(data.IterableDataset):
            def __iter__(self):
                return (rng.permutation(8) for _ in range(4))

        list(loader_of(Stream()))

    assert_finds(report_of(program), "workers")


def test_a_look_at_the_data_is_no_epoch():
    def program():
        sampler = data.DistributedSampler(Items(), num_replicas=2, rank=0)
        loader = loader_of(Items(), 0, sampler=sampler)
        next(iter(loader))
        sum(batch.mean() for batch in loader)
        train(lambda epoch: sampler.set_epoch(epoch) or loader)

    assert_passes(report_of(program), "epochs")


TWO_RANKS = ["-m", "torch.distributed.run", "--standalone", "--nproc-per-node", "2"]
RANKS = """\
import sys, random
import numpy as np, torch, torch.distributed as dist
dist.init_process_group("gloo")
rank, fault = dist.get_rank(), sys.argv[1] == "fault"
torch.manual_seed(0)
model = torch.nn.Linear(4, 4)
if sys.argv[1] != "alone":
    model = torch.nn.parallel.DistributedDataParallel(model)
torch.manual_seed(1 + rank * (sys.argv[1] == "sound"))
random.seed(0)
rng = np.random.default_rng(rank * (sys.argv[1] == "sound"))
table = torch.randn(16, 4, generator=torch.Generator().manual_seed(5))
class Items:
    def __len__(self): return 16
    def __getitem__(self, i): return table[i] + rng.normal()
sampler = torch.utils.data.DistributedSampler(Items(), seed=rank * fault)
indices = torch.Generator().manual_seed(0)
for epoch in range(2):
    sampler.set_epoch(epoch)
    for x in torch.utils.data.DataLoader(Items(), 4, sampler=sampler):
        scale = random.choice([1, 2]) + torch.randint(9, (8, 1), generator=indices)[rank::2]
        torch.nn.functional.dropout(model(scale * x)).sum().backward()
dist.destroy_process_group()
"""


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("fault", {("job.py:9", "ranks"), ("job.py:11", "ranks"), ("job.py:16", "sampler")}),
        ("sound", set()),
        ("alone", set()),
    ],
)
def test_ranks(tmp_path, mode, expected):
    done = record("trace", *TWO_RANKS, script(tmp_path, RANKS), mode, cwd=tmp_path)
    assert done.returncode == (1 if expected else 0), done.stderr
    found = {(each["subject"], each["contract"]) for each in failures_in(tmp_path / "trace")}
    assert found == expected
    assert ("not known to be data-parallel" in " ".join(done.stderr.split())) == (mode == "alone")
    if mode == "sound":
        assert cli("check", tmp_path / "trace", "--require", "ranks,sampler").returncode == 0


RANKS_WITHOUT_A_LOADER = """\
import sys, random
import numpy as np, torch, torch.distributed as dist
dist.init_process_group("gloo")
rank = dist.get_rank()
own = rank * (sys.argv[1] == "sound")
torch.manual_seed(1 + rank)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 4))
states = [None, None]
dist.all_gather_object(states, torch.get_rng_state().tolist())
torch.set_rng_state(torch.tensor(states[own], dtype=torch.uint8))
gains = random.Random(10 + own)
shifts = np.random.default_rng(20 + own)
common, tasks = random.Random(30), torch.Generator().manual_seed(40)
for step in range(3):
    indices = [common.randrange(99) for _ in range(8)][rank::2]
    sides = [common.uniform(1, 2) for _ in range(2)]
    task = torch.multinomial(torch.ones(3), 1, generator=tasks)
    x = torch.stack([torch.ones(4).roll(int(shifts.integers(4))) * gains.random() for _ in indices])
    for layer in range(5):
        if common.random() < 0 or layer == 3:
            x = model(x)
    torch.nn.functional.dropout(x).sum().backward()
dist.destroy_process_group()
"""


@pytest.mark.parametrize(("mode", "lines"), [("fault", [10, 11, 12]), ("sound", [])])
def test_ranks_that_restore_one_state_or_augment_items_alike(tmp_path, mode, lines):
    job = script(tmp_path, RANKS_WITHOUT_A_LOADER)
    done = record("trace", *TWO_RANKS, job, mode, cwd=tmp_path)
    assert done.returncode == (1 if lines else 0), done.stderr
    found = {(each["subject"], each["contract"]) for each in failures_in(tmp_path / "trace")}
    assert found == {(f"job.py:{line}", "ranks") for line in lines}
    assert ("restore one state" in " ".join(done.stderr.split())) == bool(lines)


OWN_SAMPLERS = """\
import sys
import torch, torch.distributed as dist
from torch.utils.data import DataLoader, DistributedSampler
dist.init_process_group("gloo")
torch.manual_seed(dist.get_rank())
class Whole(DistributedSampler):
    def __iter__(self):
        common = torch.Generator().manual_seed(self.epoch) if sys.argv[1] == "sound" else None
        own = torch.randperm(16, generator=common)[self.rank::2]
        return iter(own[torch.randperm(8)].tolist())
class Part(DistributedSampler):
    def __iter__(self):
        yield from (2 * torch.randperm(8) + self.rank).tolist()
class Reversed(DistributedSampler):
    def __iter__(self):
        return reversed(list(super().__iter__()))
samplers = [Part(range(16)), Reversed(range(16))]
samplers.append(Whole(range(16)))
for sampler in samplers:
    list(DataLoader(range(16), 4, sampler=sampler))
dist.destroy_process_group()
"""


@pytest.mark.parametrize("mode", ["fault", "sound"])
def test_a_samplers_subclass_shuffles_the_whole_dataset_alike(tmp_path, mode):
    done = record("trace", *TWO_RANKS, script(tmp_path, OWN_SAMPLERS), mode, cwd=tmp_path)
    found = [(each["subject"], each["contract"]) for each in failures_in(tmp_path / "trace")]
    assert found == ([("job.py:18", "sampler")] if mode == "fault" else []), done.stderr
    assert ("job.py:9" if found else "2 shuffles held") in done.stderr


def draw_from(generator, seed):
    torch.rand(1, generator=generator.manual_seed(seed) if seed else generator)


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: np.random.default_rng(seed).normal(),  # here
        lambda seed: np.random.Generator(np.random.Philox(seed)).normal(),  # here
        lambda seed: np.random.default_rng(np.random.SeedSequence(seed)).normal(),  # here
        lambda seed: np.random.default_rng(seed).spawn(1)[0].normal(),  # here
        lambda seed: np.random.Generator(np.random.PCG64(seed).jumped()).normal(),  # here
        lambda seed: np.random.RandomState(seed).rand(),  # here
        lambda seed: random.Random(seed).random(),  # here
        lambda seed: random.seed(seed) or random.random(),  # here
        lambda seed: np.random.seed(seed) or np.random.rand(),  # here
        lambda seed: (torch.manual_seed(1) if seed else torch.seed(), torch.rand(1)),  # here
        lambda seed: draw_from(torch.Generator(), seed),  # here
    ],
)
def test_seeded(make):
    assert_finds(traced(make, None).report(), "seeded")
    assert_passes(traced(make, 5).report(), "seeded")


def test_unseeded_draws_that_change_no_result_pass():
    class Embedded(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.position = torch.nn.Parameter(torch.randn(3))

    def program():
        torch.seed()
        with tempfile.TemporaryDirectory():
            model = torch.nn.Linear(4, 1)
            model.load_state_dict({"weight": torch.ones(1, 4), "bias": torch.ones(1)})
            Embedded().load_state_dict({"position": torch.ones(3)})
            list(loader_of(Items()))

    assert_passes(traced(program).report(), "seeded")


def test_an_unseeded_loader_is_one_finding():
    def program():
        torch.seed()  # here
        list(loader_of(Items(lambda _: np.random.rand())))

    assert_finds(traced(program).report(), "seeded")
