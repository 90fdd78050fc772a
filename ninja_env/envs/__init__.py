"""The Gymnasium layer: the env, the vector env, the observation modes and the ids."""
