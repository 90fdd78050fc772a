"""The engine that every game shares. docs/tasks.md shows how to write a game on it."""

from ninja_env.engine.boundary import checked_offset, install
from ninja_env.engine.elements.buff import Buff
from ninja_env.engine.elements.creature import Creature, Player
from ninja_env.engine.elements.dungeon import Dungeon, dismantle
from ninja_env.engine.elements.element import DungeonElement, Item
from ninja_env.engine.elements.enemy import Enemy
from ninja_env.engine.elements.kinds import SIGHT_MARKS, Kinds
from ninja_env.engine.elements.locks import Door, Key
from ninja_env.engine.elements.tiles import (
    ExitTile,
    FloorTile,
    StairsTile,
    Tile,
    TrapTile,
    WallTile,
)
from ninja_env.engine.episode.batch import NO_STEP_LIMIT, Batch, action_masks, step_alone
from ninja_env.engine.episode.game import CHOSEN_LEVEL, USUAL_STEP_LIMIT, Game
from ninja_env.engine.episode.level import Level
from ninja_env.engine.episode.observation import LAYER_BITS, ObservationBuffer, StatSheet
from ninja_env.engine.episode.outcomes import (
    ACHIEVEMENT_PREFIX,
    DIED,
    TIMEOUT,
    UNFINISHED,
    WIN_RATE,
    WON,
)
from ninja_env.engine.episode.rewards import Ledger, RewardTable
from ninja_env.engine.episode.rules import Keyword, Rules, kinds_of
from ninja_env.engine.episode.sampling import rehearse
from ninja_env.engine.episode.shared_state import (
    KEEP_IN_ATTRIBUTES,
    can_change,
    shared_state,
    value_at,
)
from ninja_env.engine.episode.snapshot import Snapshot, check_fit
from ninja_env.engine.episode.state_key import state_key
from ninja_env.engine.episode.status import Figure, Gauge, Slot, Status, TextSheet
from ninja_env.engine.episode.text_level import (
    MAX_SIDE,
    TOO_LARGE,
    checked_rows,
    known_signs,
    picked_level,
    unknown_sign,
)
from ninja_env.engine.map.geometry import (
    DIRECTION_COUNT,
    DIRECTION_NAMES,
    DIRECTIONS,
    DOWN,
    LEFT,
    RIGHT,
    STAY,
    UP,
    Area,
    Cell,
    Direction,
    Point,
    offset,
)
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.map.paths import DistanceMap
from ninja_env.engine.runtime.actor import TICK_MS, TURN_MS, Actor, summary_of
from ninja_env.engine.runtime.copying import Constant, Copyable, clone, copy_in_place, copy_into
from ninja_env.engine.runtime.dice import Dice
from ninja_env.engine.runtime.kernels import (
    add_by_column,
    expand_planes,
    find_routes,
    list_bits,
    pack_nonzero,
    paint_cells,
    sum_by_row,
)
from ninja_env.engine.runtime.scheduler import Scheduler
from ninja_env.engine.runtime.seeding import (
    DRAWN_SEED_BITS,
    EPISODE_SEEDS,
    MAX_SEED,
    SPLITS,
    LevelPool,
    checked_seed,
    later_seed,
    restored_seed,
)
from ninja_env.engine.runtime.source import OUR_PACKAGES, is_ours, members
from ninja_env.engine.runtime.validation import (
    SettingError,
    brief,
    known_names,
    one_of,
    real,
    real_number,
    whole,
    whole_number,
)

install()
globals()["offset"] = checked_offset  # Compiled games still call the plain one.

COMPILED = hasattr(Dice, "__mypyc_attrs__")

__all__ = [
    "DIRECTIONS",
    "DOWN",
    "LEFT",
    "RIGHT",
    "STAY",
    "TICK_MS",
    "TURN_MS",
    "UP",
    "Actor",
    "Area",
    "Buff",
    "Cell",
    "Constant",
    "Copyable",
    "Creature",
    "Dice",
    "Direction",
    "DistanceMap",
    "Door",
    "Dungeon",
    "DungeonElement",
    "Enemy",
    "ExitTile",
    "FloorTile",
    "Game",
    "Item",
    "Key",
    "Keyword",
    "Level",
    "Player",
    "Point",
    "SettingError",
    "StairsTile",
    "StatSheet",
    "Status",
    "TextSheet",
    "Tile",
    "TrapTile",
    "WallTile",
    "offset",
]
