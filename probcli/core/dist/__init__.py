"""The questions that `dist` answers, with their working."""
