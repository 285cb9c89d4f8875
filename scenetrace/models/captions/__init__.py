"""The semantic graph: captions parsed into things, attributes and relations."""

from scenetrace.models.captions.terms import with_terms

__all__ = ["with_terms"]
