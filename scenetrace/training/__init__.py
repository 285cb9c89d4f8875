"""The question generator and the training loop. They work from files alone."""
