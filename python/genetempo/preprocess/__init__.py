"""The one way from a user's data to an analysis."""
