//! Follows each access back to the resources that it may reach.
//!
//! Every value that can lead to a resource is a node, with edges to the values that it comes from:
//! through access chains, loads of handles, phis, calls and local variables. An instruction that
//! reads or writes marks the node that it is given, and the marks then spread along the edges. A
//! node gains each of its two marks once, so the cost is linear. A pointer that reaches an
//! instruction that is not known here counts as both read and written.

use spirvana_core::graph::Graph;
use spirvana_core::{IdMap, Instruction};
use spirvana_grammar::{BuiltIn, Decoration, Op, StorageClass, views};
use spirvana_interface::{Declarations, Type};

use crate::module::Module;

bitflags::bitflags! {
    /// What code may do with the contents of a resource.
    #[derive(Clone, Copy, Default, PartialEq)]
    pub struct Access: u8 {
        const READ = 1;
        const WRITE = 1 << 1;
    }
}

/// A descriptor that an instruction takes from a heap.
pub struct HeapUse {
    /// The number of the heap's variable.
    pub heap: u32,
    /// The storage class of a buffer; `UniformConstant` for any other descriptor.
    pub storage: StorageClass,
    /// The type of the handle, or the type that a buffer is accessed as; zero if it has none.
    pub ty: u32,
    pub access: Access,
    node: u32,
}

/// How the values of a type can lead to a resource.
#[derive(Clone, Copy, Default, PartialEq)]
enum Lead {
    /// They cannot.
    #[default]
    Nowhere,
    /// An image, a sampler, an acceleration structure or a tensor.
    Handle,
    /// A pointer to descriptors, or into a buffer or an image.
    Pointer,
    /// An array or a structure with a part that leads to one.
    Composite,
    /// A pointer to a variable of the shader's own that holds something that leads to one.
    Holder,
}

#[derive(Clone, Copy)]
enum Origin {
    Elsewhere,
    /// It points into the heap whose variable has this number.
    Heap(u32),
    /// It is the untyped pointer of the buffer at this position in [`Flow::heap_uses`].
    HeapBuffer(usize),
}

#[derive(Clone, Copy)]
struct Node {
    lead: Lead,
    access: Access,
    origin: Origin,
}

pub struct Flow<'m> {
    module: &'m Module<'m>,
    /// For each type.
    leads: IdMap<Lead>,
    /// One more than the number of each value's node.
    numbers: IdMap<u32>,
    /// The global variables come first, whatever they lead to, so that they keep their numbers.
    nodes: Vec<Node>,
    edges: Vec<(u32, u32)>,
    heap_uses: Vec<HeapUse>,
}

impl<'m> Flow<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        let bound = module.binary.header.bound;
        let word_count = module.binary.words().len();
        let mut flow = Self {
            module,
            leads: IdMap::new(bound, word_count),
            numbers: IdMap::new(bound, word_count),
            nodes: Vec::with_capacity(module.variables.len() * 4),
            edges: Vec::new(),
            heap_uses: Vec::new(),
        };
        for &global in module.globals.iter().filter(|inst| inst.op.is_type()) {
            *flow.leads.get_mut(global.id()) = flow.lead_of(global);
        }
        for variable in &module.variables {
            let node = flow.add_node(variable.id(), flow.leads.get(variable.type_id()));
            let built_in = module.decoration(variable.id(), Decoration::BuiltIn);
            if let Some(BuiltIn::ResourceHeapEXT | BuiltIn::SamplerHeapEXT) = built_in.map(BuiltIn)
            {
                flow.nodes[node as usize].origin = Origin::Heap(node);
            }
        }
        flow
    }

    fn lead_of(&self, ty: Instruction) -> Lead {
        let leads = |&part: &u32| self.leads.get(part) != Lead::Nowhere;
        match ty.op {
            Op::TypeImage
            | Op::TypeSampler
            | Op::TypeSampledImage
            | Op::TypeAccelerationStructureKHR
            | Op::TypeTensorARM => Lead::Handle,
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                let pointer = views::TypePointer::read(ty.args());
                match pointer.class {
                    StorageClass::UniformConstant
                    | StorageClass::Uniform
                    | StorageClass::StorageBuffer
                    | StorageClass::Image
                    | StorageClass::TileAttachmentQCOM => Lead::Pointer,
                    StorageClass::Function | StorageClass::Private if leads(&pointer.ty) => {
                        Lead::Holder
                    }
                    _ => Lead::Nowhere,
                }
            }
            _ if Type::of(self.module, ty.id()).parts().iter().any(leads) => Lead::Composite,
            _ => Lead::Nowhere,
        }
    }

    fn add_node(&mut self, id: u32, lead: Lead) -> u32 {
        self.nodes.push(Node {
            lead,
            access: Access::empty(),
            origin: Origin::Elsewhere,
        });
        *self.numbers.get_mut(id) = self.nodes.len() as u32;
        self.nodes.len() as u32 - 1
    }

    /// The node of `id`, if it can lead to a resource. That of a function stands for its result.
    fn node(&mut self, id: u32) -> Option<u32> {
        if let Some(node) = self.numbers.get(id).checked_sub(1) {
            return (self.nodes[node as usize].lead != Lead::Nowhere).then_some(node);
        }
        let lead = self.leads.get(self.module.result_type(id));
        (lead != Lead::Nowhere).then(|| self.add_node(id, lead))
    }

    /// Notes that the value `id` may be, or be a part of, the value `source`.
    fn link(&mut self, id: u32, source: u32) {
        let Some(source) = self.node(source) else {
            return;
        };
        let Some(node) = self.node(id) else {
            return;
        };
        self.edges.push((node, source));
        // What is stored through either of two pointers to a variable is loaded through both.
        let is_holder = |node: u32| self.nodes[node as usize].lead == Lead::Holder;
        if is_holder(node) && is_holder(source) {
            self.edges.push((source, node));
        }
    }

    /// The variable that each global variable is initialized with, if any.
    pub fn read_initializers(&mut self) -> Graph {
        let variables = &self.module.variables;
        let mut graph = Graph::with_capacity(variables.len());
        for variable in variables {
            let nodes = variable.ids().map(|id| self.numbers.get(id));
            let nodes = nodes.filter_map(|number| number.checked_sub(1));
            graph.push_node(nodes.filter(|&node| (node as usize) < variables.len()));
            variable.ids().for_each(|id| self.link(variable.id(), id));
        }
        graph
    }

    /// Reads the code of a function, and calls `names` for each mention of a global variable.
    pub fn read_function(&mut self, number: u32, mut names: impl FnMut(u32)) {
        let module = self.module;
        let body = module.functions[number as usize].body.clone();
        let function = module.binary.instruction(body.start).id();
        for inst in module.binary.instructions_in(body) {
            if inst.op.is_ext_inst() && is_remark(inst) {
                continue;
            }
            let result_leads = self.leads.get(inst.type_id()) != Lead::Nowhere;
            let mut operand_leads = false;
            for id in inst.ids() {
                if let Some(node) = self.numbers.get(id).checked_sub(1) {
                    operand_leads |= self.nodes[node as usize].lead != Lead::Nowhere;
                    if (node as usize) < module.variables.len() {
                        names(node);
                    }
                }
            }
            if result_leads || operand_leads {
                self.read_instruction(inst, function);
            }
        }
    }

    fn read_instruction(&mut self, inst: Instruction, function: u32) {
        let result = self.node(inst.id());
        match inst.op {
            Op::FunctionCall => self.read_call(inst),
            Op::ReturnValue => inst.ids().for_each(|value| self.link(function, value)),
            Op::Store => {
                let store = views::Store::read(inst.args());
                self.link(store.pointer, store.value);
                self.mark(store.pointer, |_| Access::WRITE);
            }
            Op::CopyMemory | Op::CopyMemorySized => {
                let copy = views::CopyMemory::read(inst.args());
                let target = self.node(copy.target);
                if target.is_some_and(|node| self.nodes[node as usize].lead == Lead::Holder) {
                    self.link(copy.target, copy.source);
                } else {
                    self.mark(copy.target, |_| Access::WRITE);
                    self.mark(copy.source, |_| Access::READ);
                }
            }
            _ if let Some(result) = result => {
                inst.ids().for_each(|source| self.link(inst.id(), source));
                self.follow_heaps(inst, result);
            }
            op => inst
                .ids()
                .for_each(|id| self.mark(id, |lead| access(op, lead))),
        }
    }

    fn read_call(&mut self, inst: Instruction) {
        let module = self.module;
        let call = views::FunctionCall::read(inst.args());
        let Some(callee) = module.function_number(call.callee) else {
            return;
        };
        for (&parameter, &argument) in module.parameters(callee).iter().zip(call.arguments) {
            self.link(parameter, argument);
        }
        self.link(inst.id(), call.callee);
    }

    fn mark(&mut self, id: u32, access: impl Fn(Lead) -> Access) {
        if let Some(node) = self.node(id) {
            let node = &mut self.nodes[node as usize];
            if let Lead::Pointer | Lead::Handle = node.lead {
                node.access |= access(node.lead);
            }
        }
    }

    /// Notes whether `inst`, whose node is `result`, points into a heap or takes a descriptor from
    /// one.
    fn follow_heaps(&mut self, inst: Instruction, result: u32) {
        let module = self.module;
        let origin = inst.ids().find_map(|id| {
            let node = self.numbers.get(id).checked_sub(1)?;
            let origin = self.nodes[node as usize].origin;
            (!matches!(origin, Origin::Elsewhere)).then_some(origin)
        });
        let (heap, storage, ty) = match (origin, inst.op) {
            (Some(Origin::Heap(heap)), Op::Load) => {
                (heap, StorageClass::UniformConstant, inst.type_id())
            }
            (Some(Origin::Heap(heap)), Op::UntypedImageTexelPointerEXT) => {
                let image = inst.arg(views::UntypedImageTexelPointerEXT::IMAGE_TYPE);
                (heap, StorageClass::UniformConstant, image)
            }
            (Some(Origin::Heap(heap)), Op::BufferPointerEXT) => {
                let pointer = views::TypePointer::read(module.operands(inst.type_id()));
                if module.op(inst.type_id()) == Op::TypeUntypedPointerKHR {
                    self.nodes[result as usize].origin = Origin::HeapBuffer(self.heap_uses.len());
                }
                (heap, pointer.class, pointer.ty)
            }
            (Some(Origin::HeapBuffer(position)), op) if op.is_untyped_access_chain() => {
                self.heap_uses[position].ty = inst.arg(views::UntypedAccessChainKHR::BASE_TYPE);
                return;
            }
            (Some(origin), _) => {
                self.nodes[result as usize].origin = origin;
                return;
            }
            (None, _) => return,
        };
        self.heap_uses.push(HeapUse {
            heap,
            storage,
            ty,
            access: Access::empty(),
            node: result,
        });
    }

    /// Spreads the marks, and gives those of the global variables and of the heaps' descriptors.
    pub fn finish(mut self) -> (Vec<Access>, Vec<HeapUse>) {
        let sources = Graph::from_edges(self.nodes.len(), self.edges.iter().copied());
        let mut marks: Vec<Access> = self.nodes.iter().map(|node| node.access).collect();
        let is_marked = |&node: &u32| !marks[node as usize].is_empty();
        let mut pending: Vec<u32> = (0..marks.len() as u32).filter(is_marked).collect();
        while let Some(node) = pending.pop() {
            let access = marks[node as usize];
            for &source in sources.successors(node) {
                if !marks[source as usize].contains(access) {
                    marks[source as usize] |= access;
                    pending.push(source);
                }
            }
        }
        for heap_use in &mut self.heap_uses {
            heap_use.access = marks[heap_use.node as usize];
        }
        marks.truncate(self.module.variables.len());
        (marks, self.heap_uses)
    }
}

/// Whether an extended instruction only describes the code, as debug information does.
fn is_remark(inst: Instruction) -> bool {
    let set = inst.set();
    set.is_some_and(|set| set.is_non_semantic() || set.is_debug_info())
}

/// What `op` does with the contents of a resource that it is given a handle of or a pointer into.
fn access(op: Op, lead: Lead) -> Access {
    match op {
        _ if op.is_image_query() => Access::empty(),
        Op::ArrayLength
        | Op::UntypedArrayLengthKHR
        | Op::TensorQuerySizeARM
        | Op::PtrEqual
        | Op::PtrNotEqual
        | Op::PtrDiff
        | Op::LifetimeStart
        | Op::LifetimeStop => Access::empty(),
        Op::ImageWrite
        | Op::AtomicStore
        | Op::TensorWriteARM
        | Op::SubgroupBlockWriteINTEL
        | Op::SubgroupImageBlockWriteINTEL
        | Op::SubgroupImageMediaBlockWriteINTEL
        | Op::CooperativeMatrixStoreKHR
        | Op::CooperativeMatrixStoreNV
        | Op::CooperativeMatrixStoreTensorNV
        | Op::CooperativeVectorStoreNV => Access::WRITE,
        Op::Load
        | Op::AtomicLoad
        | Op::SubgroupBlockReadINTEL
        | Op::CooperativeMatrixLoadKHR
        | Op::CooperativeMatrixLoadNV
        | Op::CooperativeMatrixLoadTensorNV
        | Op::CooperativeVectorLoadNV
        | Op::CooperativeVectorMatrixMulNV
        | Op::CooperativeVectorMatrixMulAddNV => Access::READ,
        // The few instructions that write through a handle are listed above.
        _ if lead == Lead::Handle => Access::READ,
        _ => Access::all(),
    }
}
