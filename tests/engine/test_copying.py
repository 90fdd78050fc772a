"""`clone` and `copy_into` against ``deepcopy``. Compiled, they run native/copying.c."""

import collections
import copy
import dataclasses
import gc
import sys
import types
import weakref

import numpy as np
import pytest
from librt.vecs import vec
from mypy_extensions import i64

import homebrew
from ninja_env.engine.runtime.copying import Constant, Copyable, clone, compiled_fields, copy_into
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.presets import PRESETS
from trajectories import IDS, rollout

IMMUTABLE = (type(None), int, float, str, bytes, type, Constant, types.FunctionType)
Pair = collections.namedtuple("Pair", "piece notes")


@dataclasses.dataclass
class Note:
    about: object


class Holder(Copyable):
    def __init__(self, held):
        self.held = held


class SelfCopying(Holder):
    def __deepcopy__(self, memo):
        return SelfCopying(["by its own method", copy.deepcopy(self.held, memo)])


class Uncopyable:
    def __deepcopy__(self, memo):
        raise OSError("not today")


def ring(piece):
    loop = [piece, {}]
    loop[1]["back"] = (loop, loop[1])
    return loop


ODD_ATTRIBUTES = {
    "numbers": lambda piece: [2**200, -(2**62), -113, -113.0, True, b"raw", "text", None, ()],
    "set": lambda piece: {piece},
    "frozenset": lambda piece: frozenset([piece]),
    "dict": lambda piece: {piece: [piece], (piece, 1): {"deep": piece}},
    "defaultdict": lambda piece: collections.defaultdict(list, seen=[piece]),
    "deque": lambda piece: collections.deque([piece], maxlen=3),
    "tuple": lambda piece: (1, "two", (piece, [3])),
    "named tuple": lambda piece: Pair(piece, []),
    "dataclass": lambda piece: Note([piece]),
    "array": lambda piece: np.arange(12.0).reshape(3, 4)[:, ::2],
    "array of pieces": lambda piece: np.array([piece, None]),
    "vec": lambda piece: vec[i64]([1, 2, 3]),
    "bytearray": lambda piece: bytearray(b"abc"),
    "one list twice": lambda piece: [[piece]] * 2,
    "cycle": ring,
    "many objects": lambda piece: [Holder([piece]) for _ in range(600)] * 2,
    "deepcopy halfway": lambda piece: [shared := [piece], Note(shared), later := [], Note(later)],
}


def parts_of(value):
    """What something holds, found without the copier's help."""
    if isinstance(value, Copyable):
        names = [*compiled_fields(type(value)), *getattr(value, "__dict__", ())]
        return [(name, getattr(value, name)) for name in sorted(names) if hasattr(value, name)]
    if isinstance(value, (dict, types.MappingProxyType)):
        return list(value.items())
    if isinstance(value, np.ndarray):
        return [str(value.dtype), *value.shape, *value.ravel().tolist()]
    return list(value) if hasattr(value, "__len__") else parts_of(vars(value))


def survey(root):
    """All that ``root`` reaches, as a flat description, and its mutable objects by their ids."""
    description, numbers, mutable, queue = [], {}, {}, collections.deque([root])
    while queue:
        value = queue.popleft()
        if isinstance(value, IMMUTABLE):
            description.append((type(value), value))
        elif id(value) in numbers:
            description.append(("again", numbers[id(value)]))
        else:
            if not isinstance(value, (tuple, frozenset)):
                numbers[id(value)], mutable[id(value)] = len(numbers), value
            parts = parts_of(value)
            description.append((type(value), len(parts)))
            queue.extend(parts)
    return description, mutable


def assert_deep_copy(twin, original):
    description, ours = survey(twin)
    original_description, theirs = survey(original)
    assert description == survey(copy.deepcopy(original))[0]
    assert description == original_description
    assert [ours[key] for key in ours.keys() & theirs.keys()] == []
    arrays = [[x for x in each.values() if isinstance(x, np.ndarray)] for each in (ours, theirs)]
    assert not any(map(np.shares_memory, *arrays))


@pytest.fixture(autouse=True)
def _homebrew_id(monkeypatch):
    monkeypatch.setitem(PRESETS, homebrew.PRESET.id, homebrew.PRESET)


def midway(env_id=homebrew.PRESET.id, seed=0):
    env = NinjaEnv(env_id)
    env.reset(seed=seed)
    rollout(env, 15)
    return env


def copied_over_another(game, env_id=homebrew.PRESET.id):
    target = midway(env_id, seed=1).game
    copy_into(game, target)
    return target


@pytest.mark.parametrize("env_id", [*IDS, homebrew.PRESET.id])
def test_a_game_s_copy_is_equal_and_shares_nothing_mutable(env_id):
    game = midway(env_id).game
    assert_deep_copy(clone(game), game)
    assert_deep_copy(copied_over_another(game, env_id), game)


@pytest.mark.parametrize("env_id", [*IDS, homebrew.PRESET.id])
def test_playing_on_leaves_a_copy_as_it_was(env_id):
    """A compiled ``vec`` has no identity to compare, so only this shows that one is shared."""
    env = midway(env_id)
    twin = clone(env.game)
    before, _ = survey(twin)
    rollout(env, 30, seed=1)
    env.reset()
    assert survey(twin)[0] == before


@pytest.mark.parametrize("copier", [clone, copied_over_another])
@pytest.mark.parametrize("name", ODD_ATTRIBUTES)
def test_a_subclass_s_own_attributes_are_copied(name, copier):
    game = midway().game
    viper = homebrew.Viper()
    viper.odd, viper.game = ODD_ATTRIBUTES[name](game.dungeon.player), game
    game.odd, game.viper = ODD_ATTRIBUTES[name](viper), viper
    twin = copier(game)
    assert_deep_copy(twin, game)
    assert twin.viper.game is twin


class Hoarder(homebrew.Viper):
    __slots__ = ("hoard", "spare")


def test_a_subclass_s_slots_are_copied():
    hoarder, other = Hoarder(), Hoarder()
    hoarder.hoard, other.spare = [hoarder], 1
    copy_into(hoarder, other)
    for twin in (other, clone([hoarder])[0], copy.deepcopy(hoarder)):
        assert twin.hoard == [twin]
        assert not hasattr(twin, "spare")
    assert hoarder.__getstate__()["hoard"] == [hoarder]


def test_a_subclass_s_bound_method_is_bound_to_the_copy():
    viper = homebrew.Viper()
    viper.strike = viper.attack
    twin = clone(viper)
    assert twin.strike.__self__ is twin


def test_a_field_too_large_for_a_machine_word_is_copied():
    viper = homebrew.Viper()
    viper.health = int("9" * 30)
    twin = clone(viper)
    del viper
    assert twin.health == 10**30 - 1


def test_a_class_s_own_way_of_copying_is_used():
    viper = homebrew.Viper()
    first, custom = clone([viper, SelfCopying(viper)])
    assert custom.held == ["by its own method", first]


def test_constants_and_classes_are_shared():
    shared = [midway().dungeon.kinds, homebrew.Viper, ring]
    assert list(map(id, clone(shared))) == list(map(id, shared))


def test_copying_over_a_game_drops_its_other_attributes():
    game, target = midway().game, midway(seed=1).game
    target.stale = Note(None)
    stale = weakref.ref(target.stale)
    copy_into(game, target)
    assert not hasattr(target, "stale")
    assert stale() is None


def test_a_chain_too_long_to_copy_is_an_error_and_not_a_crash():
    chain = None
    for _ in range(500_000):
        chain = [chain]
    with pytest.raises(RecursionError):
        clone(chain)


# The garbage collector cannot see into an array, so it never frees a cycle through one.
@pytest.mark.parametrize("name", [name for name in ODD_ATTRIBUTES if name != "array of pieces"])
@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.usefixtures("quick_collections")
def test_copying_leaves_every_count_of_references_as_it_was(name, fails):
    game, target = midway().game, midway(seed=1).game
    player = game.dungeon.player
    player.health = int("9" * 30)
    game.odd = [ODD_ATTRIBUTES[name](player), text := "".join(["not ", "interned"])]
    game.odd.append({"last": (Uncopyable() if fails else None,)})
    watched = [text, player.health, game.dungeon.kinds, *survey(game.odd[0])[1].values()]
    watched += [game, Note]  # mypyc itself never releases a subclass of a compiled class.

    def counts_after_copying():
        for copier in (clone, lambda game: copy_into(game, target)):
            if fails:
                with pytest.raises(OSError, match="not today"):
                    copier(game)
            else:
                copier(game)
        gc.collect()
        return list(map(sys.getrefcount, watched))

    gc.collect()
    assert counts_after_copying() == counts_after_copying()


class Listener:
    def __init__(self, others):
        self.others = others

    def __setstate__(self, state):
        vars(self).update(state)
        self.others.extend([None] * 100)


def test_a_list_may_grow_while_it_is_copied():
    items = []
    items += [Listener(items), [1], [2]]
    twin = clone(items)
    assert len(twin) == 103
    assert [each for each in twin if isinstance(each, list)] == [[1], [2]]


def test_a_value_outlives_a_clash_of_keys():
    class Key(Copyable):
        def __hash__(self):
            return 1

        def __eq__(self, other):
            return self.number == other.number

    first, second, shared = Key(), Key(), [1]
    first.number, second.number = 1, 2
    table = {first: shared, second: [2]}
    second.number = 1
    assert clone([table, shared])[1] == [1]
