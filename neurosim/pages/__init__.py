"""Pages that play: one step message by message, and a whole run of training."""
