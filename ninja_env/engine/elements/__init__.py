"""The pieces, and the dungeon that holds them."""
