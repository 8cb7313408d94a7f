"""Running a network: single passes, a recorded step, and the one epoch loop."""
