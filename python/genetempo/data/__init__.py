"""`TimeCourse` and what it rests on: samples, gene ids, units, time labels, scale."""
