"""How a floor is built."""
