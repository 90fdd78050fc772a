"""The program that a person runs: keyboard play, the viewer, menus and settings."""

from ninja_env.app.keyboard import play
from ninja_env.app.session import Remark, launch
from ninja_env.app.start_menu import play_from_menu
from ninja_env.app.viewer import Clip
