"""Keeping the graph right: edits, their impact on answers, checks, exports and backups."""
