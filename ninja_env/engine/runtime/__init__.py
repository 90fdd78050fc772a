"""What any game runs on: dice, seeds, the scheduler, copying and checks."""


# These classes stand here because ``__init__`` modules are never compiled.


class OpenAttributes:
    """A base that lets a compiled class take new attributes, as any Python class does.

    mypyc gives a class a ``__dict__`` only if it inherits from one that is not compiled.
    """

    __slots__ = ()


class SettingError(ValueError):
    """A keyword, seed, action or other input that cannot be used."""


class SettingTypeError(SettingError, TypeError):
    """One that is of the wrong kind altogether."""


class OffMapError(SettingError, IndexError):
    """A position that must be on the map is not."""
