"""One process's place among those that train a policy together, and how they exchange values."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ninja_agents.training.link import Link


class PartnerLostError(ChildProcessError):
    """Another process of the run has ended."""


class Share(NamedTuple):
    """Process number ``rank`` of ``size``. The first one, the leader, writes the run's folder.

    Every process must call the methods that exchange values, and in the same order. They use
    ``torch.distributed``, but tensors are added up through the ``link`` if there is one.
    """

    rank: int
    size: int
    link: Link | None = None

    def of(self, count: int) -> range:
        """Return which of ``count`` things are this process's."""
        return range(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def add_up(self, tensor: Any) -> None:
        """Replace a flat tensor with the sum of every process's."""
        link = self.link
        self._exchange(lambda dist: link.add_up(tensor) if link else dist.all_reduce(tensor))

    def from_leader(self, value: Any = None) -> Any:
        """Return the leader's value."""
        box = [value]
        self._exchange(lambda dist: dist.broadcast_object_list(box, 0))
        return box[0]

    def from_everyone(self, value: Any) -> list[Any]:
        """Return every process's value."""
        values = [value] * self.size
        self._exchange(lambda dist: dist.all_gather_object(values, value))
        return values

    def _exchange(self, operation: Callable[[Any], object]) -> None:
        if self.size == 1:
            return
        import torch.distributed

        try:
            operation(torch.distributed)
        except (RuntimeError, EOFError, ConnectionError) as error:
            raise PartnerLostError(
                "Another process of this run has ended. If it printed no error above, memory may "
                "have run out: use fewer --cores. Add --resume to go on from the last checkpoint."
            ) from error


ALONE = Share(0, 1)
