"""Monte Carlo tree search that cannot foresee the dice.

Each simulation restores the present state with new dice. Nodes are found by `snapshot.key`, so all
ways to a state, and all outcomes of a roll, share their statistics. `node_of` values a new state by
a maze's way to the exit, so change that for a task of your own.

    ninja-env evaluate tree_search.py:TreeSearch optimal --env Ninja/Tiny-v0 --seeds 0:20
    python tree_search.py                # the regret on Tiny, by the number of simulations
    python tree_search.py 20 4 16        # the same on 20 levels, with 4 and 16 simulations
"""

import math
import random
import sys
from collections import Counter

from ninja_agents.evaluation import evaluate

DISCOUNT = 0.99  # Without one, a safe move that leads nowhere is as good as any.
EXPLORATION = 1.0
DEPTH = 30


class Node:
    """A state, and for each action how often it has led to each other node."""

    def __init__(self, value, actions=0):
        self.value = value
        self.outcomes = [Counter() for _ in range(actions)]

    def q(self, action):
        seen = self.outcomes[action]
        total = sum(count * node.value for node, count in seen.items())
        return DISCOUNT * total / max(1, seen.total())

    def choose(self):
        """Pick an action by its upper confidence bound."""
        tries = [seen.total() for seen in self.outcomes]
        if 0 in tries:
            return tries.index(0)
        bonus = EXPLORATION * math.sqrt(math.log(sum(tries)))
        return max(range(len(tries)), key=lambda a: self.q(a) + bonus / math.sqrt(tries[a]))

    def best(self):
        return max(range(len(self.outcomes)), key=self.q)


WON, LOST = Node(1.0), Node(0.0)


class TreeSearch:
    privileged = True  # It reads the whole state, and not only the observation.
    simulations = 64  # for each move

    def __init__(self, env):
        self.env = env.unwrapped
        self.seed(0)

    def seed(self, seed):
        self.rng, self.nodes = random.Random(seed), {}

    def __call__(self, obs):
        now = self.env.snapshot()
        root = self.node_of(now)
        for _ in range(self.simulations):
            self.env.restore(now, seed=self.rng.getrandbits(63))
            self.simulate(root)
        self.env.restore(now)
        return root.best()

    def simulate(self, node):
        """Go down to a new node or to the end of the game, and then update the nodes on the way."""
        path = []
        while len(path) < DEPTH and node.outcomes:
            path.append(node)
            action, known = node.choose(), len(self.nodes)
            _, _, terminated, _, info = self.env.step(action)
            if terminated:
                node = WON if info["is_success"] else LOST
            else:
                node = self.node_of(self.env.snapshot())
            path[-1].outcomes[action][node] += 1
            if len(self.nodes) > known:
                break
        for node in reversed(path):
            node.value = node.q(node.best())

    def node_of(self, snapshot):
        """A new node is valued as if nothing stood between the ninja and the exit."""
        key = snapshot.key
        if key not in self.nodes:
            game = self.env.game
            value = DISCOUNT ** game.steps_to_exit(game.dungeon.player.cell)
            self.nodes[key] = Node(value, self.env.action_space.n)
        return self.nodes[key]


def main(levels=50, *counts):
    agents = {
        f"{count} simulations": type("TreeSearch", (TreeSearch,), {"simulations": count})
        for count in counts or (4, 16, 64, 256)
    }
    evaluation = evaluate(agents, "Ninja/Tiny-v0", seeds=range(levels))
    for agent in evaluation.summary.agents:
        print(f"{agent.name:>16}: regret {agent.regret:.1%}, win rate {agent.win_rate:.0%}")
    print(f"The optimum is {evaluation.summary.optimum:.1%}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
