"""The map as numbers: geometry, the grid, paths and sight."""
