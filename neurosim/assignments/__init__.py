"""Marks a folder of students' programs: `neurosim mark`."""
