"""Plain typed data. Nothing here reads a file or talks to a database."""
