"""Fuses experiments into one profile per gene: preparation, selection, ordering, merging."""
