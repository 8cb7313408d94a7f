"""Networks and data in files, and in the forms of other tools."""
