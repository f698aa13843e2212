//! What the rules ask about a module. Every question has an answer, whatever the module holds.
//!
//! The check of the layout walks the module section by section, and fills this index on its way.

mod decorations;
mod entry_points;
mod facts;
mod functions;
mod images;
mod models;
mod types;

use std::cell::{OnceCell, RefCell};
use std::fmt;

use smallvec::SmallVec;
use spirvana_core::graph::Graph;
use spirvana_core::{Binary, IdMap, Instruction, Quoter, strings};
use spirvana_grammar::{
    AddressingModel, Capability, CapabilitySet, ExtSet, Extension, ExtensionSet, MemoryModel, Op,
    StorageClass, TargetEnv, Version, views,
};

pub(crate) use self::decorations::Decorated;
pub(crate) use self::entry_points::EntryPoint;
pub(crate) use self::facts::Contains;
pub(crate) use self::functions::{Block, Calls, Function, parameters};
pub(crate) use self::images::ImageType;
pub(crate) use self::models::Models;
pub(crate) use self::types::Type;
use crate::mentions::{Home, Place};
use crate::report::Report;
use crate::{Options, Warnings};

pub(crate) struct Module<'a> {
    pub binary: &'a Binary<'a>,
    /// The caller's, with all that they and the environment imply.
    pub options: Options,
    pub warnings: Warnings,
    pub env: TargetEnv,
    /// The module's own version.
    pub version: Version,
    pub capabilities: CapabilitySet,
    pub extensions: ExtensionSet,
    /// Whether it declares [`DUPLICATE_TYPES`].
    pub admits_duplicate_types: bool,
    pub addressing_model: AddressingModel,
    pub memory_model: MemoryModel,
    /// The extended sets that it imports.
    pub imports: SmallVec<[ExtSet; 8]>,
    /// The variables outside functions.
    pub global_variables: Vec<Instruction<'a>>,
    pub functions: Vec<Function<'a>>,
    pub entry_points: Vec<EntryPoint<'a>>,
    /// The OpExecutionMode and OpExecutionModeId instructions, by the function that they name.
    modes: Vec<Instruction<'a>>,
    pub calls: Calls,
    pub blocks: Vec<Block>,
    /// One for each instruction.
    pub places: Vec<Place>,
    ids: IdMap<Id>,
    /// `NO_TYPE`, and then the declared types in order.
    types: Vec<facts::Facts>,
    /// By target, then by member, then in the module's order.
    decorations: Vec<Decorated<'a>>,
    uses: OnceCell<Graph>,
    quoter: OnceCell<Quoter>,
    pub roots: OnceCell<crate::memory::Roots>,
    reach: RefCell<Vec<entry_points::Reach>>,
    pub(crate) report: RefCell<Report>,
}

/// What is indexed for each id.
#[derive(Clone, Copy, Default)]
struct Id {
    /// The position in [`Module::types`] of the type that it declares, and of the type that it has;
    /// zero for none.
    declared_type: u32,
    value_type: u32,
    /// Its part of [`Module::decorations`].
    decorations: (u32, u32),
    home: Home,
}

/// Whether `inst` calls into a non-semantic set.
#[inline]
pub(crate) fn is_non_semantic(inst: Instruction) -> bool {
    inst.op.is_ext_inst() && inst.set().is_some_and(ExtSet::is_non_semantic)
}

/// The operand of an OpCapability or an OpConditionalCapabilityINTEL.
pub(crate) fn declared_capability(inst: Instruction) -> Capability {
    match inst.op {
        Op::Capability => views::Capability::read(inst.args()).capability,
        _ => views::ConditionalCapabilityINTEL::read(inst.args()).capability,
    }
}

/// No specification has this extension. Compilers declare it to tell validators that they repeat
/// types.
const DUPLICATE_TYPES: &[u8] = b"SPV_VALIDATOR_ignore_type_decl_unique";

impl<'a> Module<'a> {
    /// An index of the capabilities and extensions alone, which every later instruction is checked
    /// against.
    #[inline(always)]
    pub fn new(binary: &'a Binary<'a>, options: &Options, warnings: Warnings) -> Self {
        let env = options.target_env;
        let mut options = options.clone();
        options.relax_logical_pointer |= options.before_hlsl_legalization;
        options.relax_block_layout |= env.is_vulkan() && env.api_version() >= Version::V1_1;
        options.allow_local_size_id |= !env.is_vulkan() || env.api_version() >= Version::V1_3;
        let mut types = Vec::with_capacity(binary.len().min(64));
        types.push(facts::NO_TYPE);
        let mut module = Self {
            binary,
            options,
            warnings,
            env,
            version: binary.header.version,
            capabilities: CapabilitySet::default(),
            extensions: ExtensionSet::default(),
            admits_duplicate_types: false,
            addressing_model: AddressingModel::Logical,
            memory_model: MemoryModel::Simple,
            imports: SmallVec::new(),
            global_variables: Vec::with_capacity(16),
            functions: Vec::new(),
            entry_points: Vec::new(),
            modes: Vec::new(),
            calls: Calls::default(),
            blocks: Vec::with_capacity(binary.len() / 8),
            places: Vec::with_capacity(binary.len()),
            ids: IdMap::new(binary.header.bound, binary.words().len()),
            types,
            decorations: Vec::new(),
            uses: OnceCell::new(),
            quoter: OnceCell::new(),
            roots: OnceCell::new(),
            reach: RefCell::default(),
            report: RefCell::default(),
        };
        for inst in binary.instructions() {
            match inst.op {
                Op::Capability | Op::ConditionalCapabilityINTEL => {
                    module.capabilities.insert(declared_capability(inst))
                }
                Op::Extension => module.declare_extension(views::Extension::read(inst.args()).name),
                Op::ConditionalExtensionINTEL => {
                    let extension = views::ConditionalExtensionINTEL::read(inst.args());
                    module.declare_extension(extension.name);
                }
                Op::MemoryModel => break,
                _ => {}
            }
        }
        module
    }

    fn declare_extension(&mut self, name_words: &[u32]) {
        let name = strings::bytes(name_words);
        match Extension::from_name(name) {
            Some(extension) => self.extensions.insert(extension),
            None => self.admits_duplicate_types |= name == DUPLICATE_TYPES,
        }
    }

    /// Indexes what an instruction outside all functions declares.
    #[inline]
    pub fn declare(&mut self, inst: Instruction<'a>) {
        match inst.op {
            Op::ExtInstImport => self.imports.extend(inst.set()),
            Op::MemoryModel => {
                let models = views::MemoryModel::read(inst.args());
                self.addressing_model = models.addressing;
                self.memory_model = models.memory;
            }
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => {
                self.entry_points.push(EntryPoint::new(inst))
            }
            Op::ExecutionMode | Op::ExecutionModeId => self.modes.push(inst),
            Op::Variable | Op::UntypedVariableKHR => self.global_variables.push(inst),
            op if op.is_type() => self.declare_type(inst),
            _ => {}
        }
    }

    /// Notes the type and the home of the result of `inst`.
    #[inline]
    pub fn define(&mut self, inst: Instruction, home: Home) {
        let value_type = self.ids.get(inst.type_id()).declared_type;
        let id = self.ids.get_mut(inst.id());
        id.value_type = value_type;
        id.home = home;
    }

    #[inline]
    pub fn home(&self, id: u32) -> Home {
        self.ids.get(id).home
    }

    pub fn instructions(
        &self,
    ) -> impl DoubleEndedIterator<Item = Instruction<'a>> + Clone + use<'a> {
        self.binary.instructions()
    }

    #[inline]
    pub fn is_vulkan(&self) -> bool {
        self.env.is_vulkan()
    }

    /// Whether the module declares `capability`, or one that implies it.
    #[inline]
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(capability)
    }

    #[inline]
    pub fn has_extension(&self, extension: Extension) -> bool {
        self.extensions.contains(extension)
    }

    /// Whether pointers into `storage` are logical: they have no address that a program could
    /// compute with.
    #[inline]
    pub fn is_logical(&self, storage: StorageClass) -> bool {
        matches!(
            self.addressing_model,
            AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64
        ) && storage != StorageClass::PhysicalStorageBuffer
    }

    /// Whether pointers into `storage` are logical, and no option lifts the limits on their use.
    #[inline]
    pub fn restricts_pointers(&self, storage: StorageClass) -> bool {
        self.is_logical(storage) && !self.options.relax_logical_pointer
    }

    /// The definition of `id`. For a word that is no id, it is the module's first instruction, an
    /// OpCapability.
    #[inline]
    pub fn def(&self, id: u32) -> Instruction<'a> {
        self.binary
            .instruction(self.binary.definition_index(id).unwrap_or(0))
    }

    /// The value of an integer OpConstant or OpConstantNull, zero-extended. A specialization
    /// constant has none.
    #[inline]
    pub fn constant(&self, id: u32) -> Option<u64> {
        let ty = self.type_of(id);
        let constant = self.def(id);
        if !ty.is_int() || !matches!(constant.op, Op::Constant | Op::ConstantNull) {
            return None;
        }
        let bits = match *views::Constant::read(constant.args()).value {
            [] => 0,
            [low] => u64::from(low),
            [low, high, ..] => u64::from(low) | (u64::from(high) << 32),
        };
        Some(bits & (u64::MAX >> unused_bits(ty)))
    }

    /// [`Self::constant`], sign-extended if its type is signed.
    pub fn signed_constant(&self, id: u32) -> Option<i64> {
        let ty = self.type_of(id);
        let unused = if ty.signed { unused_bits(ty) } else { 0 };
        let bits = self.constant(id)? as i64;
        Some((bits << unused) >> unused)
    }

    /// The instructions that have `id` as an operand or as their result type, in order, once for
    /// each mention. The first call indexes the whole module: keep it off the path of common
    /// shaders.
    pub fn uses(&self, id: u32) -> impl Iterator<Item = Instruction<'a>> + Clone {
        let binary = self.binary;
        let uses = self.uses.get_or_init(|| use_graph(binary));
        let users = binary
            .definition_index(id)
            .map_or(&[][..], |index| uses.successors(index as u32));
        users.iter().map(|&user| binary.instruction(user as usize))
    }

    /// `id` as a message shows it.
    pub fn name(&self, id: u32) -> impl fmt::Display {
        fmt::from_fn(move |f| match &self.quoter().names {
            Some(names) => write!(f, "%{}", names.name(id)),
            None => write!(f, "%{id}"),
        })
    }

    /// What shows instructions in diagnostics. The first call names every id of the module.
    pub fn quoter(&self) -> &Quoter {
        self.quoter.get_or_init(|| {
            let mut quoter = Quoter::new(self.binary);
            quoter.names.take_if(|_| !self.options.friendly_names);
            quoter
        })
    }
}

/// The bits of a `u64` above an integer of the type `ty`.
#[inline]
fn unused_bits(ty: Type) -> u32 {
    u64::BITS - ty.width.clamp(1, u64::BITS)
}

/// An edge from the index of each definition to that of each instruction that mentions it.
fn use_graph(binary: &Binary) -> Graph {
    let edges = binary.instructions().flat_map(|user| {
        let mentioned = user.ids().chain([user.type_id()]);
        let definitions = mentioned.filter_map(|id| binary.definition_index(id));
        definitions.map(move |definition| (definition as u32, user.index() as u32))
    });
    Graph::from_edges(binary.len(), edges)
}
