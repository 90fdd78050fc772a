"""What any game runs on: dice, seeds, the scheduler, copying and checks."""
