"""The public names are those in docs/api.md, and no others."""

import importlib
import pkgutil
import re
from importlib.util import find_spec

import reference
from processes import TESTS

PAGE = (TESTS.parent / "docs" / "api.md").read_text("utf-8")


def public_modules(name):
    module = importlib.import_module(name)
    yield module
    for child in pkgutil.iter_modules(getattr(module, "__path__", ())):
        lacks_its_extra = child.name == "datasets" and find_spec("minari") is None
        # An adapter imports a library that is large, if it is there at all.
        if not (child.name.startswith("_") or child.name == "adapters" or lacks_its_extra):
            yield from public_modules(f"{name}.{child.name}")


def test_each_public_module_exports_just_what_the_manual_lists():
    rows = re.findall(r"^\| `(ninja_[\w.]+)` \|([^|]*)\|", PAGE, re.MULTILINE)
    listed = {module: sorted(re.findall(r"`(\w+)`", names)) for module, names in rows}
    modules = [*public_modules("ninja_env"), *public_modules("ninja_agents")]
    modules = [each for each in modules if getattr(each, "__all__", ())]
    assert {each.__name__: sorted(each.__all__) for each in modules} == listed
    assert all(hasattr(each, name) for each in modules for name in each.__all__)


def test_the_reference_says_what_the_docstrings_say():
    assert reference.written() == PAGE, "Run python tests/reference.py"


def test_what_users_copy_from_imports_nothing_private():
    folders = ("docs", "examples", "notebooks")
    files = [path for name in folders for path in (TESTS.parent / name).glob("*.*")]
    private = re.compile(r"ninja_(env|agents)(\.\w+)*(\.| import )_[a-z]")
    assert len(files) > 20
    assert [path.name for path in files if private.search(path.read_text("utf-8"))] == []
