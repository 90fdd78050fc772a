"""Games: their keywords, levels, rewards and stats, and the loop that steps many."""
