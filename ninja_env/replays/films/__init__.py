"""Playing, rewinding and filming episodes that someone watches. Importing this loads pygame."""

from ninja_env.replays.films.controllers import Controller, agent_controller, replay_controller
from ninja_env.replays.films.filming import film_episode, film_to_gif, step_ms
from ninja_env.replays.films.timeline import Timeline, ending_banner
