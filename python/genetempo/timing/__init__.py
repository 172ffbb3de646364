"""Under which condition genes respond first."""
