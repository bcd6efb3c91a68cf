"""What stands after `~`, read into laws."""
