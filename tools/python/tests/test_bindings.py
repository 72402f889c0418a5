"""What the extension needs of the package around it."""

import importlib
import re
from pathlib import Path

BINDINGS = Path(__file__).parents[1] / "bindings"


def test_the_names_that_the_extension_imports_exist(torch):
    """Some are imported only on a GPU, so no other test here would miss them."""
    source = "".join(path.read_text() for path in BINDINGS.iterdir())
    imports = re.findall(r'import_\("([\w.]+)"\)\s*\.attr\("(\w+)"\)', source)
    assert len(imports) == source.count("import_(") > 0
    for module, name in imports:
        assert hasattr(importlib.import_module(module), name)
