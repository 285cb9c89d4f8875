"""Every error that scenetrace raises on purpose. The message is written for the user."""


class ScenetraceError(Exception):
    """Root of all scenetrace errors."""


class InputError(ScenetraceError):
    """A file, question or option cannot be used."""


class UnknownSceneError(InputError):
    """No scene has the given id."""


class DatabaseError(ScenetraceError):
    """Neo4j cannot be started, reached or used."""


class QueryError(ScenetraceError):
    """A user's Cypher query was refused or failed."""


class ModelError(ScenetraceError):
    """Weights or a pretrained model cannot be loaded."""
