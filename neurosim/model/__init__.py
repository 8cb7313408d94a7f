"""Neurons, connections, their wiring, and the formulas that every engine shares."""
