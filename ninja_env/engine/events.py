"""What the rules report. Rewards, the log and the window all read these events."""

from ninja_env.engine.elements.events import (
    Announced,
    Attacked,
    Descended,
    Died,
    Escaped,
    Event,
    Healed,
    Injured,
    Launched,
    Missed,
    Noted,
    PickedUp,
    Trapped,
    Warned,
)

__all__ = [
    "Announced",
    "Attacked",
    "Descended",
    "Died",
    "Escaped",
    "Event",
    "Healed",
    "Injured",
    "Launched",
    "Missed",
    "Noted",
    "PickedUp",
    "Trapped",
    "Warned",
]
