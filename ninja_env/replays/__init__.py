"""Recording episodes, checking them, saving games and filming. Nothing here needs a display."""
