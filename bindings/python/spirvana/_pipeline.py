"""The stages of a graphics pipeline, checked and optimised together. docs/pipelines.md explains what is done."""

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, Literal, NamedTuple, Unpack

from . import _native
from ._diagnostics import Diagnostic, SpirvWarning
from ._options import ValidateOptions
from ._tools import Binary, _bytes, _call


class PipelineUsage(NamedTuple):
    """The room that the outputs of a stage take."""

    locations: int
    components: int


class PipelineInterface(NamedTuple):
    """What one stage hands to the next."""

    producer: str
    consumer: str
    before: PipelineUsage
    after: PipelineUsage


class OptimizedPipeline(NamedTuple):
    """The results, in the order of the modules. They fit each other, and no longer their old partners."""

    modules: tuple[bytes, ...]
    interfaces: tuple[PipelineInterface, ...]


class PipelineVerdict(NamedTuple):
    """The worst verdict of any stage, with the difference or the reason why trials were inconclusive."""

    verdict: Literal["same", "inconclusive", "different"]
    diagnostics: tuple[Diagnostic, ...]


def validate_pipeline(
    modules: Iterable[Binary], *, entry_points: Sequence[str] = (), **options: Unpack[ValidateOptions]
) -> None:
    """Raises `SpirvError` unless each module is valid and the stages fit."""
    _run("validate-pipeline", {**options, "entry_points": entry_points}, modules)


def optimize_pipeline(
    modules: Iterable[Binary],
    flags: Sequence[str] = ("-O",),
    *,
    entry_points: Sequence[str] = (),
    target_env: str | None = None,
) -> OptimizedPipeline:
    """Optimises each module as `optimize` does, and then trims and packs what passes between the stages."""
    options = {"flags": flags, "entry_points": entry_points, "target_env": target_env}
    output, details = _run("optimize-pipeline", options, modules)
    bounds = pairwise(accumulate(details["sizes"], initial=0))
    interfaces = (
        PipelineInterface(it["producer"], it["consumer"], PipelineUsage(**it["before"]), PipelineUsage(**it["after"]))
        for it in details["interfaces"]
    )
    return OptimizedPipeline(tuple(output[start:end] for start, end in bounds), tuple(interfaces))


def verify_pipeline(
    before: Sequence[Binary],
    after: Sequence[Binary],
    flags: Sequence[str] = (),
    *,
    entry_points: Sequence[str] = (),
    target_env: str | None = None,
    trials: int | None = None,
    seed: int = 0,
) -> PipelineVerdict:
    """Runs two pipelines on the same seeded inputs. `flags` say what the optimiser was allowed to assume."""
    if len(before) != len(after):
        raise ValueError("the two pipelines must have the same number of modules")
    options = {"flags": flags, "entry_points": entry_points, "target_env": target_env, "trials": trials, "seed": seed}
    _, details = _run("verify-pipeline", options, [*before, *after])
    return PipelineVerdict(details["verdict"], tuple(map(Diagnostic._from_json, details["diagnostics"])))


def _run(tool: str, options: Mapping[str, object], inputs: Iterable[Binary]) -> tuple[bytes, dict[str, Any]]:
    output, text = _call(_native.run, tool, json.dumps(options), [_bytes(data) for data in inputs])
    details = json.loads(text)
    for fields in details.get("warnings", ()):
        warnings.warn(SpirvWarning(Diagnostic._from_json(fields)), stacklevel=3)
    return output, details
