"""An agent of your own. From this folder, run: ninja-env evaluate my_agent.py random"""

import random


def act(obs):
    """Return 0 for up, 1 for down, 2 for left or 3 for right. This agent ignores `obs`."""
    return random.randrange(4)  # evaluate seeds `random` for each episode, so results repeat
