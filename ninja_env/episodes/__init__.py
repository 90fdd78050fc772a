"""Whole episodes: played at the keyboard, watched in the window, or filmed."""
