"""`python -m scenetrace`, which is how `torchrun` starts it."""

from scenetrace.cli import main

main()
