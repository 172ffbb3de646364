"""Distances on labelled input, and which of them suits a data set."""
