"""Opens what any release has stored."""
