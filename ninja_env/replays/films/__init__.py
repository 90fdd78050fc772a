"""Episodes to watch: who plays them, winding them back, and filming them. This loads pygame."""
