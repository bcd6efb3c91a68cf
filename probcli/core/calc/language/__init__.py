"""From typed statements to trees whose names have a meaning."""
