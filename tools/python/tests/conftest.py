"""Frameworks as fixtures. RNGCHECK_REQUIRE_FRAMEWORKS turns their absence into an error.

Its value lists those required, such as "torch,paddle,cuda"; any other value means "torch".
"""

import importlib
import os

import pytest

NAMES = {
    *("torch", "paddle", "jax", "triton", "cuda", "cupy", "scipy"),
    *("transformers", "accelerate", "lightning"),
}


def missing(name):
    given = os.environ.get("RNGCHECK_REQUIRE_FRAMEWORKS", "")
    required = NAMES.intersection(given.split(",")) or ({"torch"} if given else set())
    (pytest.fail if name in required else pytest.skip)(f"{name} is not available")


def framework(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        missing(name)


@pytest.fixture
def torch():
    return framework("torch")


@pytest.fixture
def paddle():
    return framework("paddle")


@pytest.fixture
def jax():
    return framework("jax")


@pytest.fixture(scope="session")
def transformers():
    framework("accelerate")
    return framework("transformers")


@pytest.fixture(scope="session")
def lightning():
    return framework("lightning")


@pytest.fixture
def stats():
    framework("scipy")
    return importlib.import_module("scipy.stats")


@pytest.fixture
def cupy(gpu):
    return framework("cupy")


@pytest.fixture
def gpu():
    if not framework("torch").cuda.is_available():
        missing("cuda")


@pytest.fixture
def triton(gpu):
    return framework("triton")


@pytest.fixture
def run_code(capsys):
    """Runs the code that a failure printed, and returns the lines that it prints."""

    def run(result, **names):
        capsys.readouterr()
        exec(result.code, {"numpy": importlib.import_module("numpy"), **names})
        return capsys.readouterr().out.splitlines()

    return run
