"""What any game runs on: dice, seeds, the scheduler, copying and checks."""


class OpenAttributes:
    """A base that lets a compiled class take new attributes, as any Python class does.

    mypyc gives a class a ``__dict__`` only if it inherits from one that is not compiled. That is
    why this class stands here: ``__init__`` modules are never compiled.
    """

    __slots__ = ()
