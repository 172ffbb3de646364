"""Tests, models and false discovery rates that the analyses share."""
