"""Whole episodes: played at the keyboard, watched in the window, filmed, or recorded."""
