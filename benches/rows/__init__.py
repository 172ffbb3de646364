"""The rows of the scoreboard. A peer is imported only when its row runs."""
