"""`make demo`: load a log file into a private server, search it and chart it."""
