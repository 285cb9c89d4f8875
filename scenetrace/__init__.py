"""scenetrace."""
