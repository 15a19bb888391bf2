"""Following curves of fixed points through parameter space."""
