"""What lives in the depths."""
