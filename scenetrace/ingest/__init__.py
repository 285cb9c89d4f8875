"""Jobs that load files into the store. Each can be run again to finish an interrupted load."""
