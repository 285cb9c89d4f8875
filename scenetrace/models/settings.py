"""Messages about settings that do not validate."""

from pydantic import ValidationError


def faults(error: ValidationError) -> str:
    """Each wrong setting by name, with what is wrong with it."""
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
