"""Three ways to propagate signals and deltas, with one meaning."""
