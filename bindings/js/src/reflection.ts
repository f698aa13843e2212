// The types of what `reflect` gives. docs/reflect.schema.json describes each key.

/** How one module declares a binding that it shares with others. */
export interface Alias {
  module: number;
  name: string | null;
  block: number | null;
}

/** A place in the descriptor sets. */
export interface Slot {
  set: number;
  binding: number;
}

/** A type of scalar, or `struct`, `reference`, or `opaque` for anything else. */
export type BaseType =
  | "bool"
  | "int8"
  | "int16"
  | "int32"
  | "int64"
  | "uint8"
  | "uint16"
  | "uint32"
  | "uint64"
  | "float16"
  | "float32"
  | "float64"
  | "bfloat16"
  | "float8_e4m3"
  | "float8_e5m2"
  | "reference"
  | "struct"
  | "opaque";

/** The type of an image. */
export interface Image {
  dim: string;
  arrayed: boolean;
  multisampled: boolean;
  depth: boolean;
  sampled_type: BaseType;
  format: string;
}

/** The stage of an entry point. */
export type Stage =
  | "vertex"
  | "tessellation_control"
  | "tessellation_evaluation"
  | "geometry"
  | "task"
  | "mesh"
  | "fragment"
  | "compute"
  | "ray_generation"
  | "any_hit"
  | "closest_hit"
  | "miss"
  | "intersection"
  | "callable"
  | "kernel";

/** A set of stages. */
export type Stages = Stage[];

/** A variable that stands for descriptors. */
export interface Binding {
  set: number;
  binding: number | null;
  name: string | null;
  descriptor_type: string;
  count: number;
  count_constants: number[];
  stages: Stages;
  entry_points: number[];
  modules: number[];
  read: boolean;
  written: boolean;
  readonly: boolean;
  writeonly: boolean;
  block: number | null;
  image: Image | null;
  input_attachment_index: number | null;
  counter: Slot | null;
  user_type: string | null;
  aliases: Alias[];
}

/** One level of array. */
export interface Dimension {
  length: number;
  stride: number | null;
  length_constants?: number[];
}

/** A type: any number of levels of array around a scalar, a vector, a matrix or a structure. */
export interface DataType {
  base: BaseType;
  rows: number;
  columns: number;
  array?: Dimension[];
  matrix_stride?: number;
  reference?: number;
  row_major?: boolean;
  struct?: number;
}

/** The type of a 64-bit buffer device address. */
export interface BufferReference {
  pointee: DataType | null;
  stride: number | null;
}

/** A kind of descriptor in a heap. */
export interface HeapDescriptor {
  descriptor_type: string;
  block: number | null;
  image: Image | null;
  read: boolean;
  written: boolean;
}

/** One of the two descriptor heaps. */
export type Heap = "resource" | "sampler";

/** A variable through which a module reaches a descriptor heap. */
export interface DescriptorHeap {
  heap: Heap;
  name: string | null;
  module: number;
  stages: Stages;
  descriptors: HeapDescriptor[];
}

/** An input or an output. */
export interface Varying {
  name: string | null;
  location: number | null;
  component: number;
  location_count: number;
  index: number;
  built_in: string | null;
  format: string | null;
  type: DataType;
  semantic: string | null;
  qualifiers: string[];
  arrayed: boolean;
  used: boolean;
}

/** An execution mode of an entry point. */
export interface ExecutionMode {
  name: string;
  operands: (number | null)[];
}

/** One shader. */
export interface EntryPoint {
  name: string;
  module: number;
  stage: Stage;
  workgroup_size: number[] | null;
  workgroup_size_constants: number[][];
  shared_memory: number;
  inputs: Varying[];
  outputs: Varying[];
  built_in_inputs: Varying[];
  built_in_outputs: Varying[];
  execution_modes: ExecutionMode[];
}

/** A `VkDescriptorSetLayoutBinding`. */
export interface LayoutBinding {
  set: number;
  binding: number;
  descriptor_type: string;
  count: number;
  stages: Stages;
}

/** A `VkPushConstantRange`. */
export interface PushConstantRange {
  stages: Stages;
  offset: number;
  size: number;
}

/** The arguments of `vkCreateDescriptorSetLayout` and `vkCreatePipelineLayout`. */
export interface PipelineLayout {
  bindings: LayoutBinding[];
  push_constant_ranges: PushConstantRange[];
}

/** A block of push constants, and the range that its members take. */
export interface PushConstants {
  name: string | null;
  offset: number;
  size: number;
  stages: Stages;
  modules: number[];
  block: number;
}

/** The least that a Vulkan device must have. The names are Vulkan's. */
export interface Requires {
  vulkan: string;
  extensions: string[];
  features: string[];
  properties: string[];
  limits: Record<string, number>;
  alternatives: string[][];
}

/** The value of a specialization constant. */
export type Constant = boolean | number | string;

/** A constant that the host can set. */
export interface SpecConstant {
  id: number;
  name: string | null;
  type: BaseType;
  size: number;
  default: Constant;
  value: Constant;
  modules: number[];
}

/** A member of a structure. */
export interface Member {
  name: string | null;
  offset: number | null;
  size: number | null;
  type: DataType;
}

/** A structure type. */
export interface Struct {
  name: string | null;
  size: number | null;
  members: Member[];
}

/** What a host must know to make a pipeline of some modules. */
export interface Reflection {
  version: number;
  modules: string[];
  entry_points: EntryPoint[];
  bindings: Binding[];
  push_constants: PushConstants[];
  spec_constants: SpecConstant[];
  descriptor_heaps: DescriptorHeap[];
  requires: Requires;
  pipeline_layout: PipelineLayout;
  structs: Struct[];
  buffer_references: BufferReference[];
}
