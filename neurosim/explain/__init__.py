"""Worked solutions, training tables and the step player, all made from recorded steps."""
