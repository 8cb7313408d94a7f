"""The mistakes that people make in a step, for the checker and the marker to recognise."""
