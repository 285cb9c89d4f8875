"""One reader or writer for each file format. Nothing here knows the database."""
