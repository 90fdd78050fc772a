"""Sprites, tiles, the font and the colours."""
