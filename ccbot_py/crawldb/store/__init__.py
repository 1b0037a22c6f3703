"""The files under `state/`, and SQL over them."""
