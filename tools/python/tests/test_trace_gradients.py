"""`reuse` and `recomputation`: each fault beside its twin, and the repeats that are intended."""

import copy
import random
import threading

import numpy as np
import pytest
from conftest import framework
from tracing import assert_finds, assert_passes, traced

import rngcheck


@pytest.fixture(autouse=True)
def _names():
    global torch, F, checkpoint
    torch = framework("torch")
    F, checkpoint = torch.nn.functional, framework("torch.utils.checkpoint").checkpoint


def network():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(16, 16), torch.nn.Dropout(), torch.nn.Linear(16, 16))


def step(model, x=None):
    model(torch.ones(8, 16) if x is None else x).sum().backward()


def evaluation_reseeds(fault):
    model = network()
    for epoch in range(3):
        step(model)
        with torch.no_grad(), torch.random.fork_rng([], enabled=not fault):
            torch.manual_seed(7)  # here
            torch.rand(2000 + 50 * epoch)  # So the masks overlap, but start apart.


def weights_are_swapped_for_evaluation(fault):
    model = network()
    average = copy.deepcopy(model.state_dict())
    for _ in range(3):
        step(model)
        own = copy.deepcopy(model.state_dict())
        model.load_state_dict(average)
        if fault:
            torch.manual_seed(7)  # here
        model.load_state_dict(own)


def training_is_forked(fault):
    model = network()
    for _ in range(3):
        with torch.random.fork_rng([], enabled=fault):  # here
            step(model)
        with torch.random.fork_rng([]), torch.no_grad():
            torch.manual_seed(7)
            model(torch.ones(8, 16))


def noise_has_a_new_generator(fault):
    model = network()
    for i in range(3):
        generator = torch.Generator().manual_seed(1 if fault else 1 + i)  # here
        step(model, torch.ones(8, 16) + torch.randn(8, 16, generator=generator))


def noise_is_numpys(fault):
    model = network()
    for i in range(3):
        rng = np.random.default_rng(1 if fault else i)  # here
        step(model, torch.from_numpy(rng.normal(size=(8, 16))).float())


def layers_share_a_seed(fault):
    model = network()
    generators = [torch.Generator().manual_seed(5 if fault else 5 + i) for i in range(2)]  # here
    x = model(torch.ones(8, 16))
    for generator in generators:
        x = x * (torch.rand(8, 16, generator=generator) < 0.9)
    x.sum().backward()


def a_thread_trains(fault):
    def train():
        model = network()
        for i in range(3):
            torch.manual_seed(1 if fault else 1 + i)  # here
            step(model)

    thread = threading.Thread(target=train)
    thread.start()
    thread.join()


def a_checkpoint_hides_the_gradient(fault):
    model = network()
    for i in range(3):
        torch.manual_seed(1 if fault else 1 + i)  # here
        checkpoint(
            model, torch.ones(8, 16, requires_grad=True), use_reentrant=True
        ).sum().backward()


def a_mask_and_noise_share_a_seed(fault):
    model = network()
    x = F.dropout(model(torch.ones(8, 16)))
    torch.manual_seed(0 if fault else 1)  # here
    (x + torch.randn(64, 8, 16)).sum().backward()


def streams_are_too_close(fault):
    model = network()
    for i in range(3):
        bits = np.random.PCG64(1).advance(i * (100 if fault else 128))  # here
        step(model, torch.from_numpy(np.random.Generator(bits).random((8, 16))).float())


def a_recomputation_leaves_the_generator_behind(fault):
    class Block(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.state = torch.get_rng_state()
            return F.dropout(x)

        @staticmethod
        def backward(ctx, grad):
            with torch.random.fork_rng([], enabled=not fault):
                torch.set_rng_state(ctx.state)  # here
                return F.dropout(grad)

    model = network().eval()
    for _ in range(3):
        Block.apply(Block.apply(model(torch.ones(8, 16)))).sum().backward()


def weights_are_updated_by_hand(fault):
    model = network()
    for i in range(3):
        torch.manual_seed(1 if fault else 1 + i)  # here
        step(model)
        for weight in model.parameters():
            weight.data -= 0.1 * weight.grad
            weight.grad = None


def a_policy_samples_its_actions(fault):
    model = network().eval()
    for episode in range(3):
        torch.manual_seed(1 if fault else 1 + episode)  # here
        policy = torch.distributions.Normal(model(torch.ones(16)), 1.0)
        policy.log_prob(policy.sample()).sum().backward()


def noise_is_from_a_distribution(fault):
    model = network().eval()
    for i in range(3):
        torch.manual_seed(1 if fault else 1 + i)  # here
        step(model, torch.distributions.LogNormal(0.0, 1.0).sample((8, 16)))


@pytest.mark.parametrize(
    "program",
    [
        a_policy_samples_its_actions,
        noise_is_from_a_distribution,
        a_mask_and_noise_share_a_seed,
        streams_are_too_close,
        a_recomputation_leaves_the_generator_behind,
        weights_are_updated_by_hand,
        evaluation_reseeds,
        weights_are_swapped_for_evaluation,
        training_is_forked,
        noise_has_a_new_generator,
        noise_is_numpys,
        layers_share_a_seed,
        a_thread_trains,
        a_checkpoint_hides_the_gradient,
    ],
)
def test_reuse(program):
    assert_finds(traced(program, True).report(), "reuse")
    assert_passes(traced(program, False).report(), "reuse")


def samples_from_fixed_noise_come_first():
    model = network()
    for _ in range(3):
        z = torch.randn(8, 16, generator=torch.Generator().manual_seed(1))
        with torch.no_grad():
            model(z)
        step(model)


def a_distribution_is_sampled_for_a_log():
    model = network()
    for _ in range(3):
        policy = torch.distributions.Normal(model(torch.ones(16)), 1.0)
        loss = policy.log_prob(policy.sample())
        with torch.no_grad(), torch.random.fork_rng([]):
            torch.manual_seed(1)
            policy.sample(), torch.rand(16)
        loss.sum().backward()


def a_bootstrap_follows_each_epoch():
    model = network()
    for _ in range(3):
        step(model)
        np.random.default_rng(0).integers(100, size=100)


def evaluation_forgets_no_grad():
    model = network()
    for _ in range(3):
        with torch.random.fork_rng([]):
            torch.manual_seed(1)
            model(torch.randn(8, 16))
        step(model)


def a_sweep_starts_over():
    base = network()
    start = copy.deepcopy(base.state_dict())
    for make in (network, network, lambda: copy.deepcopy(base), lambda: copy.deepcopy(base)):
        model = make()
        torch.manual_seed(1)
        step(model)
        del model
    for _ in range(2):
        base.load_state_dict(start)
        torch.manual_seed(1)
        step(base)


def gradients_are_cached():
    model = network()
    for _ in range(3):
        state = torch.get_rng_state()
        with torch.no_grad():
            model(torch.ones(8, 16))
        torch.set_rng_state(state)
        step(model)


def data_is_made_before_seeding_again():
    model = network()
    torch.manual_seed(1)
    data = torch.empty(8, 16).bernoulli_(0.5)
    torch.manual_seed(1)
    for _ in range(3):
        step(model, data)


def batches_are_picked_with_the_masks_seed():
    model = network()
    generator = torch.Generator().manual_seed(0)
    for _ in range(30):
        step(model, torch.ones(100, 16)[torch.randint(100, (64,), generator=generator)])


def threads_share_the_default_generator():
    model = network()
    threads = [threading.Thread(target=lambda: [step(model) for _ in range(50)]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def an_attack_evaluates():
    model = network()
    for _ in range(3):
        step(model)
        with torch.random.fork_rng([]):
            torch.manual_seed(1)
            x = torch.rand(8, 16).requires_grad_()
            torch.autograd.grad(model(x).sum(), x)


def two_gradients_are_compared():
    model = network()
    for _ in range(2):
        torch.manual_seed(1)
        model.zero_grad()
        step(model)


def an_image_and_its_label_flip_together():
    model = network()
    for _ in range(3):
        with torch.random.fork_rng([]):
            x = torch.ones(8, 16) * (torch.rand(1) < 0.5)
        F.mse_loss(model(x), torch.ones(8, 16) * (torch.rand(1) < 0.5)).backward()


def each_epoch_splits_the_data_and_makes_fixed_noise():
    model = network()
    for _ in range(3):
        torch.utils.data.random_split(range(9), [6, 3], torch.Generator().manual_seed(1))
        torch.randn(8, 16, generator=torch.Generator().manual_seed(2))
        for _ in range(2):
            step(model)


def folds_reset_one_model():
    model = network()
    for _ in range(2):
        torch.manual_seed(1)
        model[0].reset_parameters()
        optimizer = torch.optim.SGD(model.parameters(), 0.1)
        for _ in range(4):
            step(model)
            optimizer.step()


@pytest.mark.parametrize(
    "program",
    [
        a_distribution_is_sampled_for_a_log,
        an_attack_evaluates,
        two_gradients_are_compared,
        an_image_and_its_label_flip_together,
        each_epoch_splits_the_data_and_makes_fixed_noise,
        folds_reset_one_model,
        samples_from_fixed_noise_come_first,
        a_bootstrap_follows_each_epoch,
        evaluation_forgets_no_grad,
        a_sweep_starts_over,
        gradients_are_cached,
        data_is_made_before_seeding_again,
        batches_are_picked_with_the_masks_seed,
        threads_share_the_default_generator,
    ],
)
def test_an_intended_repeat_passes(program):
    assert_passes(traced(program).report(), "reuse")


def test_threads_may_each_make_the_same_data(monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # Or each thread would start a new training.
    turn = threading.Barrier(2)

    def chain():
        x = torch.randn(8, generator=torch.Generator().manual_seed(1))
        mean = torch.zeros(8, requires_grad=True)
        for _ in range(2):
            noise = torch.rand(8)
            (mean - x + noise).square().sum().backward()
            turn.wait()

    torch.manual_seed(0)
    threads = [threading.Thread(target=chain) for _ in range(2)]
    with rngcheck.trace() as run:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert_passes(run.report(), "reuse")


def through_blocks(block, **options):
    model = network()
    for _ in range(3):
        x = model(torch.ones(8, 16))
        for _ in range(2):
            x = checkpoint(block, x, **options)
        x.sum().backward()


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_that_does_not_restore(reentrant):
    def block(x):
        x = F.dropout(x.tanh())  # here
        return F.dropout(x.tanh())

    def program(fault):
        through_blocks(block, use_reentrant=reentrant, preserve_rng_state=not fault)

    assert_finds(traced(program, True).report(), "recomputation")
    assert_passes(traced(program, False).report(), "recomputation")


@pytest.mark.parametrize("reentrant", [False, True])
@pytest.mark.parametrize("source", ["torch", "numpy", "random"])
def test_a_checkpoint_restores_only_the_default_generator(reentrant, source):
    def program():
        own, rng, python = (
            torch.Generator().manual_seed(1),
            np.random.default_rng(1),
            random.Random(1),
        )
        draws = {
            "torch": lambda: torch.rand((), generator=own),  # here
            "numpy": lambda: rng.random(),  # here
            "random": lambda: python.random(),  # here
        }
        through_blocks(lambda x: (x * draws[source]()).tanh(), use_reentrant=reentrant)

    assert_finds(traced(program).report(), "recomputation")


@pytest.mark.parametrize("reentrant", [False, True])
def test_the_faulty_one_of_several_blocks_without_lines_of_their_own_is_named(reentrant):
    def program():
        model = network()
        x = checkpoint(model, model(torch.ones(8, 16)), use_reentrant=reentrant)
        x = checkpoint(model, x, use_reentrant=reentrant, preserve_rng_state=False)  # here
        x = checkpoint(model, x, use_reentrant=reentrant)
        x.sum().backward()

    assert_finds(traced(program).report(), "recomputation")


@pytest.mark.parametrize("reentrant", [False, True])
def test_nested_checkpoints_pass(reentrant):
    def outer(x):
        return F.dropout(checkpoint(lambda y: F.dropout(y.tanh()), x, use_reentrant=reentrant))

    report = traced(lambda: through_blocks(outer, use_reentrant=reentrant)).report()
    assert_passes(report, "recomputation")


@pytest.mark.parametrize("kept", ["own", "last", "first", "after", "none"])
def test_a_function_replays_the_state_of_its_own_call(kept):
    states = []

    class Dropout(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.own = torch.get_rng_state()
            states.append(ctx.own)
            mask = torch.rand(x.shape) < 0.5
            ctx.after = torch.get_rng_state()
            return x * mask

        @staticmethod
        def backward(ctx, grad):
            choices = {"own": ctx.own, "last": states[-1], "first": states[0], "after": ctx.after}
            with torch.random.fork_rng([], enabled=kept in choices):
                if kept in choices:
                    torch.set_rng_state(choices[kept])
                return grad * (torch.rand(grad.shape) < 0.5)  # here

    def program():
        model = network()
        for _ in range(3):
            x = model(torch.ones(8, 16))
            for _ in range(2):
                x = Dropout.apply(x)
            x.sum().backward()

    (assert_passes if kept == "own" else assert_finds)(traced(program).report(), "recomputation")


@pytest.mark.parametrize("checkpointed", [False, True])
def test_rounding_a_gradient_is_no_recomputation(checkpointed):
    def rounded(x):
        return (x + torch.rand_like(x)).floor()

    class Round(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: rounded(x))
        backward = staticmethod(lambda ctx, grad: rounded(grad))

    def program():
        model = network()
        for _ in range(3):
            x = model(torch.ones(8, 16))
            y = checkpoint(Round.apply, x, use_reentrant=True) if checkpointed else Round.apply(x)
            y.sum().backward()

    report = traced(program).report()
    assert_passes(report, "reuse")
    assert report["recomputation"].verdict == ("pass" if checkpointed else "skip")


@pytest.mark.parametrize("fault", [True, False])
def test_an_audit_traces_a_callable_that_draws_twice(fault):
    weights = torch.randn(16, 16)

    def block(x):
        with torch.random.fork_rng([], enabled=fault):  # here
            x = F.dropout(x)
        return F.dropout(x @ weights) @ weights

    inputs = (torch.ones(256, 16, requires_grad=True),)
    contracts = ["reuse", "recomputation", "ops"]
    report = rngcheck.audit(block, rng="torch", inputs=inputs, contracts=contracts, quick=True)
    (assert_finds if fault else assert_passes)(report, "reuse")
    assert report["ops"].verdict == "pass"
    assert inputs[0].grad is None
    if fault:
        assert rngcheck.audit(block, rng="torch", inputs=inputs, contracts="reuse", known=["reuse"])


def test_an_audit_of_one_draw_has_no_rows_for_a_trace_unless_they_are_required():
    report = rngcheck.audit(
        torch.rand, rng="torch", contracts="offset", require="reuse", quick=True
    )
    assert report["reuse"].verdict == "fail" and "draws several times" in report["reuse"].reason
    assert "ops" not in [each.contract for each in report.results]
