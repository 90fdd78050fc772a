"""Levels that nobody can win: finding them, and drawing them again."""

import random

import pytest

from ninja_agents.solver import solve
from ninja_env import SettingError, register_game
from ninja_env.engine import Actor, Buff, Item, Keyword, Tile, TrapTile
from ninja_env.envs import DEFAULT_ID, NinjaEnv
from ninja_env.games.maze import CampaignGame, Guard, MazeGame, Ninja, Potion

DEADLY = "the player survives no route to the exit"
CROWDED = {"size": 9, "traps": 22, "items": 0, "enemies": 0}
FIVE_TRAPS = "@^^^^^>"


def started(game=MazeGame, seed=0, **keywords):
    if not isinstance(game, str):
        register_game("Mine/Trial-v0", game)
    env = NinjaEnv(game if isinstance(game, str) else "Mine/Trial-v0", **keywords)
    env.reset(seed=seed)
    return env


def reason(env):
    return env.game.why_impossible(None) or ""


def variant(base, **members):
    return type("Variant", (base,), members)


@pytest.mark.parametrize(
    ("level", "is_possible"),
    [
        ("@^^^^>", True),
        (FIVE_TRAPS, False),
        ("@[[/^^^^^>", False),
        ("@^^^^^>\n.......", True),
        ("@^^!^^^>", True),
        ("@!^^^^^>", False),
        ("@^^^^^!>", False),
        ("@^^.^^^>\n###!####", True),
        ("@^^.^^^>\n###^####\n###!####", False),
        ("@^!^^^^^>", False),
        ("@.^.^^^^>\n#!#!#####", True),
    ],
)
@pytest.mark.parametrize("timer", [None, 300])
def test_traps_and_potions_decide_as_the_solver_does(level, is_possible, timer):
    env = started(DEFAULT_ID, level=level, enemy_timer_ms=timer)
    assert solve(env).win_probability == pytest.approx(float(is_possible))
    assert env.game.can_be_won() == is_possible
    assert reason(env) == ("" if is_possible else f"{DEADLY}.")


class Frail(Ninja):
    base_health = 9


class FrailMaze(MazeGame):
    pieces = (*MazeGame.pieces, Frail)


def small_mazes(count, extra):
    """Maps so full of traps that about half cannot be won."""
    dice = random.Random(0)
    while count:
        signs = dice.choices("^.#!", [12, 2, 3, 3], k=13 - len(extra)) + list(extra)
        dice.shuffle(signs)
        text = "".join(["@", *signs, ">"])
        try:
            yield started(FrailMaze, level=[text[:5], text[5:10], text[10:]])
        except SettingError:
            continue  # Walls cut the exit off.
        count -= 1


def test_without_enemies_the_check_equals_the_solver():
    verdicts = []
    for env in small_mazes(80, "["):
        best = solve(env)
        verdicts.append(best.win_probability > 0)
        assert env.game.can_be_won() == (reason(env) == "") == verdicts[-1], env.to_text()
    assert 15 < sum(verdicts) < 65


@pytest.mark.parametrize("enemy", "ghB")
def test_no_enemy_and_no_luck_helps_on_an_impossible_level(enemy):
    impossible = [env for env in small_mazes(16, enemy) if reason(env)]
    assert len(impossible) > 3
    assert [solve(env).win_probability for env in impossible] == [0] * len(impossible)


def test_a_search_that_has_to_cut_corners_claims_nothing():
    # There are too many orders in which to drink these, though none would help.
    env = started(
        DEFAULT_ID, level="@^!^!^!.#######\n" + "!^!^!^!.#######\n" * 5 + "!^!^!^!.^^^^^.>"
    )
    assert (env.game.can_be_won(), reason(env)) == (False, "")


class Sleepy(TrapTile):
    name, sign = "sleepy trap", "z"

    def on_enter(self, creature):
        if self.dungeon.game.steps % 2:
            super().on_enter(creature)


class Moody(TrapTile):
    name, sign = "moody trap", "m"
    damage = property(lambda trap: 4 * (trap.dungeon.game.steps < 1))


class Spring(TrapTile):
    name, sign, damage = "spring", "s", -4


class Elixir(Item):
    name, sign = "elixir", "e"

    def apply(self, player):
        player.max_health += 50
        player.health += 50


class Medic(Guard):
    name, sign = "medic", "M"

    def update(self):
        self.dungeon.player.heal(4)


class Tough(Ninja):
    def suffer(self, injury):
        """Nothing hurts."""


class Mending(Buff):
    name, duration = "mending", 99

    def on_turn(self):
        self.bearer.heal(4)


class Nurse(Actor):
    def update(self):
        self.player.heal(4)


class Blessed(MazeGame):
    def begin(self, seed):
        super().begin(seed)
        Mending().start(self.dungeon.player)


class Nursed(MazeGame):
    def begin(self, seed):
        super().begin(seed)
        nurse = Nurse()
        nurse.player, nurse.interval = self.dungeon.player, self.dungeon.turn_ms
        self.dungeon.schedule(nurse)


class Hardy(MazeGame):
    def begin(self, seed):
        super().begin(seed)
        self.dungeon.player.health = self.dungeon.player.max_health = 30


class Regenerating(MazeGame):
    def play(self, action):
        super().play(action)
        self.dungeon.player.heal(4)


def with_piece(piece):
    return variant(MazeGame, pieces=(*MazeGame.pieces, piece))


OWN_RULES = {
    "a timed trap": (with_piece(Sleepy), "@zzzzz>"),
    "a computed damage": (with_piece(Moody), "@mmmmm>"),
    "a trap that heals": (with_piece(Spring), "@^s^^^^>"),
    "an item": (with_piece(Elixir), "@e^^^^^>"),
    "a stronger potion": (with_piece(variant(Potion, name="x", sign="x", healing=9)), "@^^x^^^^>"),
    "an enemy": (with_piece(Medic), "M@^^^^^>"),
    "a player": (with_piece(Tough), FIVE_TRAPS),
    "a buff": (Blessed, FIVE_TRAPS),
    "an actor": (Nursed, FIVE_TRAPS),
    "more health": (Hardy, FIVE_TRAPS),
    "a turn": (Regenerating, FIVE_TRAPS),
}


@pytest.mark.parametrize(("game", "level"), OWN_RULES.values(), ids=OWN_RULES)
def test_a_level_that_your_own_rules_let_you_win_is_not_called_impossible(game, level):
    env = started(game, level=level)
    assert reason(env) == ""
    while not env.game.over:
        env.step(3)
    assert env.game.won


def test_other_figures_and_pictures_leave_the_proof_standing():
    spikes = variant(TrapTile, name="spikes", sign="x", damage=9, label=lambda trap: "ouch")
    game = variant(with_piece(spikes), tally=lambda game: "")
    assert DEADLY in reason(started(game, level="@xx>"))


class Gate(Tile):
    name, sign, solid, frequency = "gate", "D", True, 0

    def on_bump(self, creature):
        self.solid = False


def test_a_solid_tile_blocks_the_way_unless_it_may_be_a_door():
    rock = variant(Tile, name="rock", sign="D", solid=True)
    assert DEADLY in reason(started(with_piece(rock), level="@D>"))
    assert started(with_piece(Gate), level="@D>").game.can_be_won()


def mazes_of(env, seed):
    env.reset(seed=seed)
    yield env.to_text(), env.game.can_be_won()
    while isinstance(env.game, CampaignGame) and not env.game.on_last_level:
        env.game.next_level()
        yield env.to_text(), env.game.can_be_won()


@pytest.mark.parametrize(
    ("name", "split", "seed"),
    [
        *(("TimedHard", "test", seed) for seed in (68, 129, 132, 784)),
        *(("Campaign", "test", seed) for seed in (91, 448)),
        ("Maze", "train", 12200),
    ],
)
def test_an_ids_impossible_level_is_drawn_again_by_default(name, split, seed):
    raw, usual = (
        dict(mazes_of(NinjaEnv(f"Ninja/{name}-v0", split=split, **keywords), seed))
        for keywords in ({"winnable": False}, {})
    )
    assert all(usual.values())
    assert not all(raw.values())
    assert [text in usual for text in raw] == [*raw.values()]


def test_a_level_that_needs_its_potions_in_one_rare_order_is_kept():
    raw, usual = (started("Ninja/TimedHard-v0", 8338, winnable=each) for each in (False, True))
    assert usual.to_text() == raw.to_text()


def test_only_the_levels_that_the_solver_cannot_win_are_drawn_again():
    raw, usual = NinjaEnv(**CROWDED, winnable=False), NinjaEnv(**CROWDED)
    redrawn = 0
    for seed in range(16):
        raw.reset(seed=seed)
        usual.reset(seed=seed)
        assert solve(usual).win_probability == pytest.approx(1)
        is_redrawn = usual.to_text() != raw.to_text()
        assert is_redrawn == bool(reason(raw)) == (solve(raw).win_probability == 0)
        redrawn += is_redrawn
    assert 2 < redrawn < 14


class NursedFromTheStart(MazeGame):
    def draw(self, level):
        super().draw(level)
        Mending().start(level.dungeon.player)


def with_traps(trap):
    return variant(MazeGame, pieces=[trap if x is TrapTile else x for x in MazeGame.pieces])


@pytest.mark.parametrize(
    "game",
    [
        *(Blessed, Nursed, Hardy, Regenerating, NursedFromTheStart),
        *map(with_piece, (Tough, Elixir, Gate)),
        with_traps(Sleepy),
        variant(Regenerating),
    ],
)
def test_by_default_no_level_is_redrawn_or_refused_under_rules_of_your_own(game):
    keywords = {**CROWDED, "traps": 29}
    raw, usual = started(game, **keywords, winnable=False), started(game, **keywords)
    for seed in range(5):
        assert next(mazes_of(usual, seed))[0] == next(mazes_of(raw, seed))[0]


def test_rules_of_your_own_can_ask_for_the_search():
    declared = variant(Regenerating, keywords={"winnable": Keyword(True)})
    for env in started(Regenerating, **CROWDED, winnable=True), started(declared, **CROWDED):
        assert all(next(mazes_of(env, seed))[1] for seed in range(10))


@pytest.mark.parametrize(
    "keywords",
    [
        {"level": FIVE_TRAPS},
        {"level_set": [FIVE_TRAPS, "@.^^^^^>"]},
        {"level": "@.^^^^^.>", "scatter": True, "traps": 1, "items": 0},
    ],
)
def test_your_own_map_is_played_as_it_is(keywords):
    raw, usual = NinjaEnv(**keywords, winnable=False), NinjaEnv(**keywords)
    for seed in range(2):
        assert [*mazes_of(usual, seed)] == [*mazes_of(raw, seed)] == [(raw.to_text(), False)]


def test_winnable_levels_keep_to_their_split():
    def layouts(split):
        env = NinjaEnv("Ninja/Tiny-v0", traps=4, items=0, split=split)
        hidden = str.maketrans("^ghB", "....")
        return {env.reset(seed=seed) and env.to_text().translate(hidden) for seed in range(150)}

    assert not layouts("train") & layouts("test")


class Mined(MazeGame):
    def draw(self, level):
        super().draw(level)
        for _ in range(22):
            level.put(TrapTile())


@pytest.mark.parametrize(
    ("game", "keywords"),
    [
        (Mined, {**CROWDED, "traps": 0}),
        (MazeGame, {"level": "@........>\n..........", "scatter": True, "traps": 12, "items": 0}),
    ],
    ids=["your own draw", "scatter"],
)
def test_winnable_covers_traps_from_anywhere(game, keywords):
    raw, usual = started(game, **keywords, winnable=False), started(game, **keywords)
    assert any(raw.reset(seed=seed) and reason(raw) for seed in range(15))
    assert not any(usual.reset(seed=seed) and reason(usual) for seed in range(15))


@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        (DEFAULT_ID, {"level": "@.....>", "scatter": True, "traps": 5}, "1,000 levels of 7x1"),
        (
            "Ninja/Campaign-v0",
            {"level": "@>", "size": 7, "traps": 15, "items": 0, "enemies": 0, "levels": 3},
            "use fewer traps or more items.* pass winnable=False",
        ),
    ],
)
def test_too_many_traps_are_refused_when_the_env_is_made(env_id, keywords, message):
    with pytest.raises(SettingError, match=message):
        NinjaEnv(env_id, **keywords)
    NinjaEnv(env_id, **keywords, winnable=False)


def test_a_campaigns_later_mazes_are_judged_from_full_health():
    keywords = {"size": 7, "traps": 8, "items": 0, "enemies": 0, "levels": 3, "level": "@^^^^>"}
    mended = started(CampaignGame, **keywords)
    unhurt = mended.snapshot()
    for _ in range(5):
        mended.step(3)
    second = mended.to_text()
    mended.restore(unhurt)
    mended.game.next_level()
    assert mended.to_text() == second
