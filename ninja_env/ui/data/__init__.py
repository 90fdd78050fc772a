"""What goes into a picture and comes out of the window, as plain data."""
