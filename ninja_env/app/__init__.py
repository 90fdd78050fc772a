"""The program that a person runs: keyboard play, the viewer, menus and settings."""
