"""Pull, reason, record: the one path by which a question is answered."""
