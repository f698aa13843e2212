//! Where in the high-level source each instruction comes from: its line, its function, and the
//! calls that were inlined to bring it there.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirvana_grammar::views::shader_debug::{
    DebugDeclare, DebugFunction, DebugFunctionDefinition, DebugGlobalVariable, DebugInlinedAt,
    DebugLexicalBlock, DebugLexicalBlockDiscriminator, DebugLine, DebugLocalVariable, DebugScope,
};
use spirvana_grammar::views::{Constant, Line, Name};
use spirvana_grammar::{ExtSet, Op, ShaderDebug};

use crate::source_text::Files;
use crate::sources::{debug_opcode, string};
use crate::{Binary, Instruction, SourceLine, SourceText};

/// A place in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// An index into [`SourceMap::files`].
    pub file: usize,
    /// From one.
    pub line: u32,
    /// From one; zero if it is not known.
    pub column: u32,
}

/// One function on the way to an instruction, and the place in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function: Option<String>,
    pub position: Option<Position>,
}

/// The debug information of one module, which need not be valid. Instructions are known by their
/// indexes.
pub struct SourceMap {
    files: Vec<SourceText>,
    lines: Spans<Position>,
    scopes: Spans<Site>,
    /// The `OpName` of each function.
    functions: Spans<Arc<str>>,
    calls: Vec<Call>,
    /// Where variables and functions are declared. No `DebugLine` may stand before them.
    declarations: FxHashMap<usize, Position>,
}

/// A `DebugFunction`, or a block within one.
#[derive(Clone, Default)]
struct Scope {
    function: Option<Arc<str>>,
    file: Option<usize>,
}

/// A scope, and the inlined call that made this copy of it.
#[derive(Clone)]
struct Site {
    scope: Scope,
    /// An index into [`SourceMap::calls`].
    inlined_at: Option<usize>,
}

/// A `DebugInlinedAt`. Its site can lead only to earlier ones, so calls form no cycle.
struct Call {
    line: u32,
    site: Site,
}

impl Call {
    fn position(&self) -> Option<Position> {
        Some(Position {
            file: self.site.scope.file?,
            line: self.line,
            column: 0,
        })
    }
}

impl SourceMap {
    pub fn new(binary: &Binary) -> Self {
        let mut reader = Reader {
            binary,
            files: Files::new(binary),
            names: FxHashMap::default(),
            scopes: FxHashMap::default(),
            calls: FxHashMap::default(),
            map: Self {
                files: Vec::new(),
                lines: Spans(Vec::new()),
                scopes: Spans(Vec::new()),
                functions: Spans(Vec::new()),
                calls: Vec::new(),
                declarations: FxHashMap::default(),
            },
        };
        for inst in binary.instructions() {
            reader.read(inst);
        }
        Self {
            files: reader.files.all,
            ..reader.map
        }
    }

    /// Every file that the module names or embeds.
    pub fn files(&self) -> &[SourceText] {
        &self.files
    }

    /// The line in force at an instruction. An `OpLine` or a `DebugLine` has the one that it names.
    pub fn position(&self, index: usize) -> Option<Position> {
        self.lines.at(index).copied()
    }

    /// The innermost call that was inlined around an instruction.
    pub fn inlined_at(&self, index: usize) -> Option<Position> {
        self.calls[self.scopes.at(index)?.inlined_at?].position()
    }

    /// The file's name and the line's text.
    pub fn source_line(&self, position: Position) -> SourceLine {
        let file = &self.files[position.file];
        SourceLine {
            file: file.name.clone(),
            line: position.line,
            column: position.column,
            text: file.line(position.line).map(String::from),
        }
    }

    /// The place of an instruction, and then that of each inlined call around it, from the
    /// innermost outward. There is always a first. A variable or a function that has no line is
    /// where it was declared.
    pub fn frames(&self, index: usize) -> Vec<Frame> {
        let mut site = self.scopes.at(index);
        let source_function = site.and_then(|site| site.scope.function.as_ref());
        let function = source_function.or(self.functions.at(index));
        let declared_at = self.declarations.get(&index).copied();
        let mut frames = vec![Frame {
            function: function.map(|name| name.to_string()),
            position: self.position(index).or(declared_at),
        }];
        while let Some(call) = site.and_then(|site| site.inlined_at) {
            let call = &self.calls[call];
            frames.push(Frame {
                function: call.site.scope.function.as_deref().map(String::from),
                position: call.position(),
            });
            site = Some(&call.site);
        }
        frames
    }
}

/// Something that holds from one instruction up to another: the index of each change, in order,
/// with what holds from there on.
struct Spans<T>(Vec<(usize, Option<T>)>);

impl<T> Spans<T> {
    fn set_from(&mut self, index: usize, value: Option<T>) {
        let holds_already = self.0.last().is_some_and(|(_, last)| last.is_some());
        if value.is_some() || holds_already {
            self.0.push((index, value));
        }
    }

    fn at(&self, index: usize) -> Option<&T> {
        let count = self.0.partition_point(|&(start, _)| start <= index);
        let (_, value) = self.0[..count].last()?;
        value.as_ref()
    }
}

/// Fills a [`SourceMap`] in one walk.
struct Reader<'a> {
    binary: &'a Binary<'a>,
    files: Files,
    /// The `OpName` of each function, by its id.
    names: FxHashMap<u32, Arc<str>>,
    /// The scopes and the calls that were seen so far, by their ids.
    scopes: FxHashMap<u32, Scope>,
    calls: FxHashMap<u32, usize>,
    map: SourceMap,
}

impl Reader<'_> {
    fn read(&mut self, inst: Instruction) {
        let index = inst.index();
        match inst.op {
            Op::Name => self.read_name(inst),
            Op::Line => {
                let Line { file, line, column } = Line::read(inst.args());
                let file = self.files.find(self.binary, file);
                let position = file.map(|file| Position { file, line, column });
                self.map.lines.set_from(index, position);
            }
            Op::NoLine => self.map.lines.set_from(index, None),
            Op::Function => {
                let name = self.names.get(&inst.id()).cloned();
                self.map.functions.set_from(index, name);
            }
            Op::FunctionEnd => {
                self.end_block_before(index);
                self.map.functions.set_from(index + 1, None);
            }
            op if op.is_terminator() => self.end_block_before(index + 1),
            _ => {
                if let Some(kind) = debug_opcode(inst) {
                    self.read_record(inst, kind);
                }
            }
        }
    }

    fn read_name(&mut self, inst: Instruction) {
        let target = inst.arg(Name::TARGET);
        let definition = self.binary.definition(target);
        if definition.is_some_and(|definition| definition.op == Op::Function) {
            let name = inst.string(Name::TEXT);
            // glslang appends the types of the parameters.
            let plain = name.split_once('(').map_or(&*name, |(plain, _)| plain);
            self.names.insert(target, plain.into());
        }
    }

    /// Lines and scopes end with their block.
    fn end_block_before(&mut self, index: usize) {
        self.map.lines.set_from(index, None);
        self.map.scopes.set_from(index, None);
    }

    fn read_record(&mut self, inst: Instruction, kind: ShaderDebug) {
        let index = inst.index();
        match kind {
            ShaderDebug::DebugLine => {
                let position = self.position(
                    inst,
                    DebugLine::SOURCE,
                    DebugLine::LINE_START,
                    DebugLine::COLUMN_START,
                );
                self.map.lines.set_from(index, position);
            }
            ShaderDebug::DebugNoLine => self.map.lines.set_from(index, None),
            ShaderDebug::DebugScope => {
                let site = self.site(inst, DebugScope::SCOPE, DebugScope::INLINED_AT);
                self.map.scopes.set_from(index, Some(site));
            }
            ShaderDebug::DebugNoScope => self.map.scopes.set_from(index, None),
            ShaderDebug::DebugInlinedAt => {
                let call = Call {
                    line: number(inst, DebugInlinedAt::LINE).unwrap_or(0),
                    site: self.site(inst, DebugInlinedAt::SCOPE, DebugInlinedAt::INLINED),
                };
                self.calls.insert(inst.id(), self.map.calls.len());
                self.map.calls.push(call);
            }
            ShaderDebug::DebugFunction => {
                let name = string(self.binary, inst.arg(DebugFunction::NAME));
                let scope = Scope {
                    function: name.map(|name| String::from_utf8_lossy(name).into()),
                    file: self.file(inst, DebugFunction::SOURCE),
                };
                self.scopes.insert(inst.id(), scope);
            }
            ShaderDebug::DebugLexicalBlock => {
                self.add_block(inst, DebugLexicalBlock::SOURCE, DebugLexicalBlock::PARENT);
            }
            ShaderDebug::DebugLexicalBlockDiscriminator => self.add_block(
                inst,
                DebugLexicalBlockDiscriminator::SOURCE,
                DebugLexicalBlockDiscriminator::PARENT,
            ),
            ShaderDebug::DebugGlobalVariable => {
                self.declare(inst.arg(DebugGlobalVariable::VARIABLE), inst.id());
            }
            ShaderDebug::DebugDeclare => {
                let record = DebugDeclare::read(inst.args());
                self.declare(record.variable, record.local_variable);
            }
            ShaderDebug::DebugFunctionDefinition => {
                let record = DebugFunctionDefinition::read(inst.args());
                self.declare(record.definition, record.function);
            }
            _ => {}
        }
    }

    fn add_block(&mut self, inst: Instruction, source: usize, parent: usize) {
        let parent = self.scopes.get(&inst.arg(parent));
        let scope = Scope {
            function: parent.and_then(|parent| parent.function.clone()),
            file: self.file(inst, source),
        };
        self.scopes.insert(inst.id(), scope);
    }

    /// Notes that the debug record with the id `record` declares the variable or function `id`.
    fn declare(&mut self, id: u32, record: u32) -> Option<()> {
        let index = self.binary.definition_index(id)?;
        // The records of variables and of functions all start alike.
        let position = self.position(
            self.binary.definition(record)?,
            DebugLocalVariable::SOURCE,
            DebugLocalVariable::LINE,
            DebugLocalVariable::COLUMN,
        )?;
        if position.line != 0 {
            self.map.declarations.entry(index).or_insert(position);
        }
        Some(())
    }

    fn site(&self, inst: Instruction, scope: usize, inlined_at: usize) -> Site {
        // A scope outside all functions has neither a function nor a file.
        let scope = self.scopes.get(&inst.arg(scope));
        Site {
            scope: scope.cloned().unwrap_or_default(),
            inlined_at: self.calls.get(&inst.arg(inlined_at)).copied(),
        }
    }

    /// What the operands of `inst` at these three positions say.
    fn position(
        &mut self,
        inst: Instruction,
        source: usize,
        line: usize,
        column: usize,
    ) -> Option<Position> {
        Some(Position {
            file: self.file(inst, source)?,
            line: number(inst, line)?,
            column: number(inst, column)?,
        })
    }

    fn file(&mut self, inst: Instruction, source: usize) -> Option<usize> {
        self.files.find(self.binary, inst.arg(source))
    }
}

/// A number among the operands of a debug record. The non-semantic set has a constant where the
/// older sets have a literal.
fn number(record: Instruction, position: usize) -> Option<u32> {
    let word = record.arg(position);
    if !record.set().is_some_and(ExtSet::is_non_semantic) {
        return Some(word);
    }
    let constant = record.binary().definition(word)?;
    (constant.op == Op::Constant).then(|| constant.arg(Constant::VALUE))
}
