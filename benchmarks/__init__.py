"""Speed and memory, as ratios in one run. `docs/speed.md` gives the method."""
