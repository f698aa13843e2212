"""What the tools report."""

from dataclasses import dataclass
from typing import Any, Literal, Self

ErrorKind = Literal["options", "text", "binary", "invalid", "failed", "internal"]


@dataclass(frozen=True)
class SourceLine:
    """A line of the shader's own source, from the module's debug information."""

    file: str
    line: int
    column: int
    text: str | None


@dataclass(frozen=True)
class Place:
    """A `line` and `column` of assembly text, or an `instruction` of a binary with its `word` offset.

    All but `word` count from one. In a pipeline, `file` says which module it is in.
    """

    text: str
    label: str
    line: int | None = None
    column: int | None = None
    instruction: int | None = None
    word: int | None = None
    source: SourceLine | None = None
    file: str | None = None

    @classmethod
    def _from_json(cls, fields: dict[str, Any]) -> Self:
        source = fields.pop("source", None)
        return cls(**fields, source=source and SourceLine(**source))


@dataclass(frozen=True)
class Diagnostic:
    """One finding. `code` is the rule's stable name, and the first of `places` is the one at fault."""

    severity: Literal["error", "warning", "note"]
    code: str
    vuid: str | None
    message: str
    places: tuple[Place, ...]
    help: tuple[str, ...]

    @classmethod
    def _from_json(cls, fields: dict[str, Any]) -> Self:
        fields.update(places=tuple(map(Place._from_json, fields["places"])), help=tuple(fields["help"]))
        return cls(**fields)


class SpirvError(Exception):
    """A tool gave no result. As a string, it is what the command line would print."""

    def __init__(self, message: str, kind: ErrorKind, diagnostics: tuple[Diagnostic, ...]) -> None:
        # With every argument in `args`, the exception can be pickled, as a process pool does.
        super().__init__(message, kind, diagnostics)
        self.kind = kind
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return str(self.args[0])


class SpirvWarning(UserWarning):
    """The validator or a pass went on, but has something to say."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic

    def __str__(self) -> str:
        return self.diagnostic.message
