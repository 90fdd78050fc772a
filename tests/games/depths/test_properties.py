"""What holds at every step of long games, by a random player and by the planner."""

import pickle
import random
from collections import Counter

import pytest

from floors import generated, shopkeeper_in
from ninja_agents.baselines import DepthsPlanner
from ninja_env.engine.runtime.copying import clone
from ninja_env.games.depths import ACTIONS, Loot
from ninja_env.games.depths.roster import LOOT

NAMES = list(ACTIONS)
PLANNER = DepthsPlanner.__new__(DepthsPlanner)


def count(items):
    totals = Counter()
    for item in items:
        if isinstance(item, Loot):
            totals[item.name] += item.quantity
    return totals


def carried(game):
    return count(game.hero.backpack.slots) + Counter(gold=game.hero.gold)


def all_goods(game):
    """Everything on the floor, wherever it is. No object may be in two places."""
    dungeon = game.dungeon
    items = [*dungeon.loose]
    for creature in dungeon.creatures:
        items += [*getattr(creature, "hoard", ()), *filter(None, getattr(creature, "wares", ()))]
    everything = [*items, *game.hero.backpack.items()]
    assert len(set(map(id, everything))) == len(everything)
    return count(items) + carried(game)


def expected_change(game, name):
    """What an action adds to the world's goods, worked out from the manual and not by the game."""
    verb, *rest = name.split()
    change = Counter()
    if verb == "buy":
        ware = shopkeeper_in(game.dungeon).wares[int(rest[0])]
        change["gold"] -= ware.value * (4 + game.floor) // 4 * ware.quantity
    elif verb in ("use", "aim", "sell"):
        item = game.hero.backpack.slots[int(rest[0])]
        if verb == "sell":
            change["gold"] += item.value * (4 + game.floor) // 16
        if verb == "sell" or item.sign in "!?%":
            change[item.name] -= 1
    return change


def check_grid(dungeon):
    kinds, grid = dungeon.kinds, dungeon.grid
    cells = [creature.cell for creature in dungeon.creatures]
    assert len(set(cells)) == len(cells)
    expected = {}
    for element in (*dungeon.tiles.values(), *dungeon.loose, *dungeon.creatures):
        assert element.in_play
        assert element.cell == grid.cell_at(element.position)
        expected[element.cell] = expected.get(element.cell, 0) | kinds.mask(type(element))
    for creature in dungeon.creatures:
        assert 0 < creature.health <= creature.max_health
        assert not dungeon.is_solid(creature.cell)
    shown = (kinds.tiles | kinds.loose | kinds.creatures) & ~kinds.floor
    assert {
        cell: mask & shown
        for cell, mask in enumerate(grid.masks)
        if mask & shown and mask != kinds.wall
    } == expected


def check_fog(game):
    """Changing what is out of sight changes nothing that the player is shown."""
    dungeon, hero = game.dungeon, game.hero
    kinds, reach = dungeon.kinds, game.rules["sight"]
    for cell, mask in enumerate(dungeon.known.masks):
        if mask & kinds.unknown:
            assert mask == kinds.unknown
        elif mask & kinds.remembered:
            assert not mask & (kinds.creatures | kinds.wounded | kinds.asleep)
        else:
            x, y = dungeon.grid.point(cell)
            assert (x - hero.x) ** 2 + (y - hero.y) ** 2 <= reach * (reach + 1)
            assert mask & ~kinds.trail == dungeon.grid.masks[cell]
    twin = clone(game)
    for element in (*twin.dungeon.creatures, *twin.dungeon.loose):
        if not twin.dungeon.in_sight(element):
            twin.dungeon.remove(element)
    twin.dungeon.look()
    assert shown(twin) == shown(game)


def shown(game):
    return list(game.dungeon.known.masks), game.stats(), game.action_masks(), game.status().hint


def check_log(game):
    dungeon = game.dungeon
    for event in dungeon.witnessed():
        for role in ("target", "creature", "who"):
            if (whom := getattr(event, role, None)) is not None:
                assert dungeon.in_sight(whom), event


def check_masked_actions(game):
    twin = clone(game)
    twin.dungeon.events, twin.dungeon.paid_events = [], 0
    twin = pickle.loads(pickle.dumps(twin))
    before = pickle.dumps(twin)
    masked = [action for action, allowed in enumerate(twin.action_masks()) if not allowed]
    assert [twin.step(action) for action in masked] == [0] * len(masked)
    object.__setattr__(twin, "steps", twin.steps - len(masked))
    assert pickle.dumps(twin) == before


def check_dodging(game):
    dungeon, hero = game.dungeon, game.hero
    marked = {each.cell for each in dungeon.loose if each.name == "warning"}
    if hero.cell in marked and any(event.describe().endswith("!") for event in dungeon.events):
        beside = [dungeon.grid.neighbour(hero.cell, way) for way in range(4)]
        assert any(dungeon.is_free(cell) and cell not in marked for cell in beside)


def play(game, choose, steps, thorough_every):
    goods = all_goods(game)
    for step in range(steps):
        hero, action = game.hero, choose(game)
        assert game.action_masks()[action], NAMES[action]
        floor, moves, time, pack = game.floor, hero.moves, hero.time, carried(game)
        change = expected_change(game, NAMES[action])
        on_stairs = count(game.dungeon.loose)
        game.step(action)
        assert hero.moves == moves + 1
        if game.floor == floor:
            assert hero.time > time
            goods.update(change)
            assert all_goods(game) == goods, NAMES[action]
        else:
            assert pack <= carried(game) <= pack + on_stairs
            goods = all_goods(game)
        assert hero.gold >= 0
        assert {hero.weapon, hero.armor, hero.ring} <= {None, *hero.backpack.slots}
        check_log(game)
        if game.over:
            break
        check_dodging(game)
        if step % thorough_every == 0 or game.floor != floor:
            check_grid(game.dungeon)
            check_fog(game)
            check_masked_actions(game)
    return game


def random_game(seed, steps, thorough_every, guidance=0.6):
    """A sturdy, rich ninja with a pack of anything, whom the planner leads part of the time."""
    dice = random.Random(seed)
    game = generated(seed, first_floor=seed % 10 + 1)
    game.hero.health = game.hero.max_health = 2000
    game.hero.gold = 300
    for kind in dice.sample(LOOT[:-1], 11):
        item = kind()
        item.quantity = 4 if item.stacks else 1
        game.hero.backpack.add(item)

    def choose(game):
        if dice.random() < guidance:
            return PLANNER.choose(game)
        masks = game.action_masks()
        allowed = [action for action, allows in enumerate(masks) if allows]
        return dice.choices(allowed, [8 if action < 12 else 1 for action in allowed])[0]

    return play(game, choose, steps, thorough_every)


@pytest.mark.parametrize("seed", range(10))
def test_a_random_game_keeps_the_invariants(seed):
    assert random_game(seed, 400, 50).steps > 100


def test_a_planners_game_keeps_them():
    assert play(generated(0), PLANNER.choose, 1500, 100).floor > 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10, 30))
def test_a_long_random_game_keeps_them(seed):
    assert random_game(seed, 1500, 60, guidance=0.6 if seed < 20 else 0).steps > 100


@pytest.mark.slow
def test_the_planners_whole_games_keep_them_and_some_are_won():
    games = [play(generated(seed, "test"), PLANNER.choose, 6000, 200) for seed in range(6)]
    assert all(game.over for game in games)
    assert any(game.won for game in games)
