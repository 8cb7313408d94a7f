"""From a user's table to a trained network, and from new rows to answers."""
