"""One module for each kind of resource, with the shapes of its requests and answers."""
