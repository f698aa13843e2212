"""Tools for SPIR-V modules. Modules go in and out as `bytes`, and every tool raises `SpirvError` when it fails."""

from ._diagnostics import Diagnostic, ErrorKind, Place, SourceLine, SpirvError, SpirvWarning
from ._execution import EntryPointReport, Image, Report, Results, RunOptions, VerifyOptions, lint, run, verify
from ._native import VERSION
from ._options import AssembleOptions, DisassembleOptions, LinkOptions, ValidateOptions
from ._pipeline import (
    OptimizedPipeline,
    PipelineInterface,
    PipelineUsage,
    PipelineVerdict,
    optimize_pipeline,
    validate_pipeline,
    verify_pipeline,
)
from ._reflect import host_structs, reflect
from ._tools import SpecConstant, Specializer, assemble, disassemble, link, optimize, validate

__version__ = VERSION
__all__ = [
    "AssembleOptions",
    "Diagnostic",
    "DisassembleOptions",
    "EntryPointReport",
    "ErrorKind",
    "Image",
    "LinkOptions",
    "OptimizedPipeline",
    "PipelineInterface",
    "PipelineUsage",
    "PipelineVerdict",
    "Place",
    "Report",
    "Results",
    "RunOptions",
    "SourceLine",
    "SpecConstant",
    "Specializer",
    "SpirvError",
    "SpirvWarning",
    "ValidateOptions",
    "VerifyOptions",
    "assemble",
    "disassemble",
    "host_structs",
    "link",
    "lint",
    "optimize",
    "optimize_pipeline",
    "reflect",
    "run",
    "validate",
    "validate_pipeline",
    "verify",
    "verify_pipeline",
]
