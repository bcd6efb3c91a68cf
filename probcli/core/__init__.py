"""The mathematics. Nothing here reads, writes or prints."""
