"""How things are written: one source of symbols for pictures, solutions, tables and the player."""
