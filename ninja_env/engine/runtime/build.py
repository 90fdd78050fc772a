"""Which build is running."""

from typing import Final

from ninja_env.engine.runtime.dice import Dice

COMPILED: Final = hasattr(Dice, "__mypyc_attrs__")
