"""The games. None imports another."""

__all__: list[str] = []
