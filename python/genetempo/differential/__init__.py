"""Tests of single genes: which change, differ between conditions, or cycle."""
