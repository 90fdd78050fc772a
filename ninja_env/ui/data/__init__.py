"""The plain data that the window draws, and the inputs that it returns."""
