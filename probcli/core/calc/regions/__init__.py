"""Where an event holds: ranges of one variable, and regions of several."""
