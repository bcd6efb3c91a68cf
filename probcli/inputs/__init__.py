"""Options, files and pipes, turned into the core's data types."""
