"""A ``model.zip`` of ninja-env 0.1.0 pickles its classes under this package's name."""
