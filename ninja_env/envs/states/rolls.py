"""A stand-in for the dice, which makes the real rules go through every outcome."""

from __future__ import annotations

from collections.abc import Iterator

from ninja_env.engine import Dice, SettingError, real, whole

Faces = tuple[int, ...]
"""The result of each roll, in order. For `Dice.chance`, 0 means that the event happened."""

_MOST_FACES = 100_000


class EveryRoll(Dice):
    """Dice that go through every sequence of rolls, one for each iteration of `outcomes`.

    Attributes:
        faces: What has been rolled in this run.
        probability: How likely that was.
    """

    def __init__(self, faces: Faces = ()) -> None:
        super().__init__(0)
        self._untried: list[Faces] = []
        self._begin(faces)

    def outcomes(self) -> Iterator[None]:
        """Yield once before each run. The rolls of each run add its untried alternatives."""
        self._untried = [()]
        while self._untried:
            self._begin(self._untried.pop())
            yield

    def below(self, limit: int) -> int:
        limit = whole(limit)
        if not 0 < limit <= _MOST_FACES:
            raise SettingError(f"The solver cannot list a roll of {limit:,} faces: use chance().")
        self.probability /= limit
        return self._face(limit)

    def chance(self, probability: float) -> bool:
        probability = real(probability)
        if not 0.0 < probability < 1.0:
            return probability >= 1.0
        happens = self._face(2) == 0
        self.probability *= probability if happens else 1.0 - probability
        return happens

    def _begin(self, faces: Faces) -> None:
        self.faces = faces
        self.probability = 1.0
        self._rolled = 0

    def _face(self, count: int) -> int:
        if self._rolled == len(self.faces):
            self._untried += [(*self.faces, face) for face in range(count - 1, 0, -1)]
            self.faces += (0,)
        self._rolled += 1
        return self.faces[self._rolled - 1]
