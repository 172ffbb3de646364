"""Clusters by any metric, and their consensus."""
