"""The map in the window: the camera, the terrain, and what moves on it."""
