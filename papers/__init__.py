"""Scripts that check published results through the public API."""
