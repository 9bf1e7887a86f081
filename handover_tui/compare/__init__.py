"""Comparing handoffs: with each other, with their log, and with the world."""
