"""The program that a person runs: keyboard play, the viewer, menus and settings."""

from ninja_env.app.notebook import play, show_film
from ninja_env.app.server import run_in_browser
from ninja_env.app.session import Remark, open_game
from ninja_env.app.stack import App, Program, run_in_window
from ninja_env.app.start_menu import open_menu
from ninja_env.app.study import StudyPlay
from ninja_env.app.viewer import Clip
