"""The report, for the terminal and the browser."""
