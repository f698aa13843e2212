"""The types of what `reflect` gives. docs/reflect.schema.json describes each key."""

from typing import Literal, NotRequired, TypedDict


class Alias(TypedDict):
    """How one module declares a binding that it shares with others."""

    module: int
    name: str | None
    block: int | None


class Slot(TypedDict):
    """A place in the descriptor sets."""

    set: int
    binding: int


BaseType = Literal[
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
    "bfloat16",
    "float8_e4m3",
    "float8_e5m2",
    "reference",
    "struct",
    "opaque",
]


class Image(TypedDict):
    """The type of an image."""

    dim: str
    arrayed: bool
    multisampled: bool
    depth: bool
    sampled_type: BaseType
    format: str


Stage = Literal[
    "vertex",
    "tessellation_control",
    "tessellation_evaluation",
    "geometry",
    "task",
    "mesh",
    "fragment",
    "compute",
    "ray_generation",
    "any_hit",
    "closest_hit",
    "miss",
    "intersection",
    "callable",
    "kernel",
]


Stages = list[Stage]


class Binding(TypedDict):
    """A variable that stands for descriptors."""

    set: int
    binding: int | None
    name: str | None
    descriptor_type: str
    count: int
    count_constants: list[int]
    stages: Stages
    entry_points: list[int]
    modules: list[int]
    read: bool
    written: bool
    readonly: bool
    writeonly: bool
    block: int | None
    image: Image | None
    input_attachment_index: int | None
    counter: Slot | None
    user_type: str | None
    aliases: list[Alias]


class Dimension(TypedDict):
    """One level of array."""

    length: int
    stride: int | None
    length_constants: NotRequired[list[int]]


class DataType(TypedDict):
    """A type: any number of levels of array around a scalar, a vector, a matrix or a structure."""

    base: BaseType
    rows: int
    columns: int
    array: NotRequired[list[Dimension]]
    matrix_stride: NotRequired[int]
    reference: NotRequired[int]
    row_major: NotRequired[bool]
    struct: NotRequired[int]


class BufferReference(TypedDict):
    """The type of a 64-bit buffer device address."""

    pointee: DataType | None
    stride: int | None


class HeapDescriptor(TypedDict):
    """A kind of descriptor in a heap."""

    descriptor_type: str
    block: int | None
    image: Image | None
    read: bool
    written: bool


Heap = Literal["resource", "sampler"]


class DescriptorHeap(TypedDict):
    """A variable through which a module reaches a descriptor heap."""

    heap: Heap
    name: str | None
    module: int
    stages: Stages
    descriptors: list[HeapDescriptor]


class Varying(TypedDict):
    """An input or an output."""

    name: str | None
    location: int | None
    component: int
    location_count: int
    index: int
    built_in: str | None
    format: str | None
    type: DataType
    semantic: str | None
    qualifiers: list[str]
    arrayed: bool
    used: bool


class ExecutionMode(TypedDict):
    """An execution mode of an entry point."""

    name: str
    operands: list[int | None]


class EntryPoint(TypedDict):
    """One shader."""

    name: str
    module: int
    stage: Stage
    workgroup_size: list[int] | None
    workgroup_size_constants: list[list[int]]
    shared_memory: int
    inputs: list[Varying]
    outputs: list[Varying]
    built_in_inputs: list[Varying]
    built_in_outputs: list[Varying]
    execution_modes: list[ExecutionMode]


class LayoutBinding(TypedDict):
    """A `VkDescriptorSetLayoutBinding`."""

    set: int
    binding: int
    descriptor_type: str
    count: int
    stages: Stages


class PushConstantRange(TypedDict):
    """A `VkPushConstantRange`."""

    stages: Stages
    offset: int
    size: int


class PipelineLayout(TypedDict):
    """The arguments of `vkCreateDescriptorSetLayout` and `vkCreatePipelineLayout`."""

    bindings: list[LayoutBinding]
    push_constant_ranges: list[PushConstantRange]


class PushConstants(TypedDict):
    """A block of push constants, and the range that its members take."""

    name: str | None
    offset: int
    size: int
    stages: Stages
    modules: list[int]
    block: int


class Requires(TypedDict):
    """The least that a Vulkan device must have. The names are Vulkan's."""

    vulkan: str
    extensions: list[str]
    features: list[str]
    properties: list[str]
    limits: dict[str, int]
    alternatives: list[list[str]]


Constant = bool | int | float | str


class SpecConstant(TypedDict):
    """A constant that the host can set."""

    id: int
    name: str | None
    type: BaseType
    size: int
    default: Constant
    value: Constant
    modules: list[int]


class Member(TypedDict):
    """A member of a structure."""

    name: str | None
    offset: int | None
    size: int | None
    type: DataType


class Struct(TypedDict):
    """A structure type."""

    name: str | None
    size: int | None
    members: list[Member]


class Reflection(TypedDict):
    """What a host must know to make a pipeline of some modules."""

    version: int
    modules: list[str]
    entry_points: list[EntryPoint]
    bindings: list[Binding]
    push_constants: list[PushConstants]
    spec_constants: list[SpecConstant]
    descriptor_heaps: list[DescriptorHeap]
    requires: Requires
    pipeline_layout: PipelineLayout
    structs: list[Struct]
    buffer_references: list[BufferReference]
