"""The program that a person runs: keyboard play, the viewer, menus and settings."""

from ninja_env.app.clips import Clip
from ninja_env.app.keyboard import play
from ninja_env.app.launching import launch
from ninja_env.app.session import Remark
from ninja_env.app.showing import Showing
from ninja_env.app.start_menu import play_from_menu
