"""The edge at which the user's lists, arrays and DataFrames become signals, and come back."""
