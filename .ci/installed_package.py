"""What .ci/installs asks of an installed package that has only NumPy beside it."""

import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np

import rngcheck

package = Path(rngcheck.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert metadata.version("rngcheck") == rngcheck.__version__
for name in ("py.typed", "_native.pyi", "share/rngcheck/notices/mtgp32.txt"):
    assert (package / name).is_file(), name

for option, file in (
    ("--include-dir", "rngcheck/subject.h"),
    ("--cmake-dir", "rngcheckConfig.cmake"),
):
    folder = subprocess.check_output([sys.executable, "-Im", "rngcheck", option], text=True)
    assert Path(folder.strip(), file).is_file(), folder

rng = np.random.default_rng()
report = rngcheck.audit(lambda n: rng.random(n), rng=rng, expect="uniform", quick=True)
report.raise_for_failures()
print(report)
skewed = rngcheck.audit(lambda n: rng.random(n) ** 2, rng=rng, expect="uniform", quick=True)
assert skewed["distribution"].verdict == "fail", skewed
