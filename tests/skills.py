"""What the tests of the skill tasks share."""

from ninja_agents import load
from ninja_env.envs import NinjaEnv

# Each task's keyword for difficulty.
DIFFICULTY = {
    "Keys": "doors",
    "Rooms": "rooms",
    "Memory": "distance",
    "Mission": "clauses",
    "Crossing": "rivers",
}


def make(task, difficulty=None, **keywords):
    chosen = {} if difficulty is None else {DIFFICULTY[task]: difficulty}
    return NinjaEnv(f"Ninja/{task}-v0", **chosen, **keywords)


def finish(env, agent="planner"):
    """Let an agent play to the end or to the step limit, and return each step's results."""
    choose = load(agent, env).predict
    results = [env.step(choose(None)[0])]
    while not (results[-1][2] or results[-1][3]):
        results.append(env.step(choose(None)[0]))
    return results


def walk_to(env, piece):
    """Walk the shortest way onto a piece, or into it if it is solid."""
    dungeon = env.dungeon
    ways = dungeon.distances(piece.cell)
    return [
        env.step(ways.direction(dungeon.player.cell))
        for _ in range(ways.steps(dungeon.player.cell))
    ]
