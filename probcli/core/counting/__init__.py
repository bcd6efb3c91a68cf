"""Hands, sequences and arrangements: how many outcomes an event has, and why."""
