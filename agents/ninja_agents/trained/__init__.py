"""Trained agents: their files, and running them."""
