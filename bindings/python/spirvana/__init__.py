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
from ._side_files import Address, Frame, Split, Symbol, disassemble_with_source, is_side_file_of, split_debug, symbolize
from ._tools import (
    SpecConstant,
    Specializer,
    Variants,
    assemble,
    combinations,
    disassemble,
    link,
    optimization_report,
    optimize,
    validate,
)

__version__ = VERSION
__all__ = [
    "Address",
    "AssembleOptions",
    "Diagnostic",
    "DisassembleOptions",
    "EntryPointReport",
    "ErrorKind",
    "Frame",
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
    "Split",
    "Symbol",
    "ValidateOptions",
    "Variants",
    "VerifyOptions",
    "assemble",
    "combinations",
    "disassemble",
    "disassemble_with_source",
    "host_structs",
    "is_side_file_of",
    "link",
    "lint",
    "optimization_report",
    "optimize",
    "optimize_pipeline",
    "reflect",
    "run",
    "split_debug",
    "symbolize",
    "validate",
    "validate_pipeline",
    "verify",
    "verify_pipeline",
]
