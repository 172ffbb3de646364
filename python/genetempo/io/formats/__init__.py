"""A module per format. Each reads a `Table`, and most can tell whether a text is theirs."""
