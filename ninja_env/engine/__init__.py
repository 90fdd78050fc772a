"""The engine that every game shares. Subclass these to add tiles, creatures and items."""

from ninja_env.engine.elements.buff import Buff
from ninja_env.engine.elements.creature import Creature
from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.enemy import Enemy
from ninja_env.engine.elements.generator import LevelGenerator
from ninja_env.engine.elements.item import Item
from ninja_env.engine.elements.kinds import SIGHT_MARKS, TRAIL_MARKS, Kinds
from ninja_env.engine.elements.lines import line_to, reach
from ninja_env.engine.elements.player import Player
from ninja_env.engine.elements.tiles import (
    ExitTile,
    FloorTile,
    StairsTile,
    Tile,
    TrapTile,
    WallTile,
)
from ninja_env.engine.episode.batch import NO_STEP_LIMIT, Batch
from ninja_env.engine.episode.game import ACHIEVEMENT_PREFIX, Game
from ninja_env.engine.episode.observation import LAYER_BITS, ObservationBuffer, StatSheet
from ninja_env.engine.episode.payoffs import COMMON_REWARDS, STEP, WIN, reward_events
from ninja_env.engine.episode.rewards import Ledger, RewardTable
from ninja_env.engine.episode.rules import Rules
from ninja_env.engine.episode.state_key import state_key
from ninja_env.engine.episode.status import Figure, Gauge, Slot, Status
from ninja_env.engine.episode.text_level import MAX_SIDE, TextLevel, checked_rows
from ninja_env.engine.map.geometry import (
    DIRECTION_COUNT,
    DIRECTION_NAMES,
    DOWN,
    LEFT,
    RIGHT,
    STAY,
    UP,
    Cell,
    Direction,
    Point,
    east_of,
    south_of,
)
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.map.paths import DistanceMap
from ninja_env.engine.map.sight import MAX_SIGHT
from ninja_env.engine.map.trail import Trail
from ninja_env.engine.runtime.actor import TICK_MS, TURN_MS, Actor, summary_of
from ninja_env.engine.runtime.build import COMPILED
from ninja_env.engine.runtime.copying import Constant, Copyable, clone, copy_into
from ninja_env.engine.runtime.dice import Dice, mix
from ninja_env.engine.runtime.native import greater, lesser, magnitude
from ninja_env.engine.runtime.seeding import (
    DRAWN_SEED_BITS,
    MAX_SEED,
    SPLITS,
    LevelPool,
    later_seed,
)
from ninja_env.engine.runtime.validation import (
    SettingError,
    brief,
    check_subclasses,
    known_names,
    one_of,
    real_number,
    whole_number,
)

__all__ = [
    "DOWN",
    "LEFT",
    "RIGHT",
    "STAY",
    "UP",
    "Actor",
    "Buff",
    "Creature",
    "Dice",
    "Dungeon",
    "DungeonElement",
    "Enemy",
    "ExitTile",
    "FloorTile",
    "Game",
    "Item",
    "Player",
    "Point",
    "StairsTile",
    "Tile",
    "TrapTile",
    "WallTile",
]
