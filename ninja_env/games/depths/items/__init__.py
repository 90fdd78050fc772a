"""What the ninja can carry."""
