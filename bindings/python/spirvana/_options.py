"""The keyword arguments of each tool. docs/command-line.md and docs/validation.md explain the flags behind them."""

from typing import TypedDict


class AssembleOptions(TypedDict, total=False):
    """`target_env` defaults to that of a leading `; Version:` comment, or else to `spv1.6`."""

    target_env: str | None
    preserve_numeric_ids: bool


class DisassembleOptions(TypedDict, total=False):
    """`header`, `indent` and `friendly_names` are on by default."""

    header: bool
    indent: bool
    friendly_names: bool
    nested_indent: bool
    reorder_blocks: bool
    offsets: bool
    comments: bool
    color: bool
    handle_unknown_opcodes: bool


class ValidateOptions(TypedDict, total=False):
    """The environment, the rules to relax and the limits, named after the flags of `spirvana val`.

    A descriptor layout is a size and an alignment, in bytes.
    """

    target_env: str | None
    max_errors: int
    deny_warnings: bool
    friendly_names: bool
    relax_block_layout: bool
    uniform_buffer_standard_layout: bool
    scalar_block_layout: bool
    workgroup_scalar_block_layout: bool
    skip_block_layout: bool
    relax_logical_pointer: bool
    relax_struct_store: bool
    allow_localsizeid: bool
    allow_offset_texture_operand: bool
    allow_vulkan_32_bit_bitwise: bool
    before_hlsl_legalization: bool
    buffer_descriptor_layout: tuple[int, int]
    image_descriptor_layout: tuple[int, int]
    sampler_descriptor_layout: tuple[int, int]
    tensor_descriptor_layout: tuple[int, int]
    max_struct_members: int
    max_struct_depth: int
    max_local_variables: int
    max_global_variables: int
    max_switch_branches: int
    max_function_args: int
    max_control_flow_nesting_depth: int
    max_access_chain_indexes: int
    max_id_bound: int


class LinkOptions(TypedDict, total=False):
    """Named after the flags of `spirvana link`."""

    create_library: bool
    allow_partial_linkage: bool
    allow_pointer_mismatch: bool
    use_highest_version: bool
