//! Writes a description as tables for a person.

use std::fmt::{self, Display, Formatter};

use spirvana_core::escape_controls;

use crate::{Binding, DataType, EntryPoint, Heap, Image, Reflection, Varying};

/// A longer cell pushes the rest of its row along, and does not widen every other row.
const WIDEST_COLUMN: usize = 40;
/// The characters of a structure's name that each mention of it repeats.
const LONGEST_MENTION: usize = 80;

impl Display for Reflection {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut tables = Vec::new();
        tables.extend(
            self.entry_points
                .iter()
                .map(|it| self.entry_point_table(it)),
        );
        let resources = [
            self.binding_table(),
            self.push_constant_table(),
            self.spec_constant_table(),
            self.heap_table(),
            self.layout_table(),
        ];
        tables.extend(resources.into_iter().filter(|it| !it.rows.is_empty()));
        tables.extend((0..self.structs.len()).map(|it| self.struct_table(it)));
        tables.push(self.requirement_table());
        for (position, table) in tables.iter().enumerate() {
            let gap = if position == 0 { "" } else { "\n" };
            write!(f, "{gap}{table}")?;
        }
        Ok(())
    }
}

impl Reflection {
    fn entry_point_table(&self, entry_point: &EntryPoint) -> Table {
        let mut title = format!(
            "Entry point {} ({}) of {}",
            entry_point.name,
            entry_point.stage.name(),
            self.modules[entry_point.module as usize]
        );
        if let Some(size) = entry_point.workgroup_size {
            let axes = size.iter().zip(&entry_point.workgroup_size_constants);
            let axes = axes.map(|(size, constants)| format!("{size}{}", set_by(constants)));
            title += &format!(": workgroups of {}", join(axes, " x "));
        }
        if entry_point.shared_memory != 0 {
            title += &format!(", {} bytes of shared memory", entry_point.shared_memory);
        }
        let mut table = Table::new(title, &["", "location", "name", "type", "format", "notes"]);
        for (direction, varyings) in [
            ("in", &entry_point.inputs),
            ("in", &entry_point.built_in_inputs),
            ("out", &entry_point.outputs),
            ("out", &entry_point.built_in_outputs),
        ] {
            for varying in varyings {
                let format = varying.format.filter(|_| varying.built_in.is_none());
                table.add([
                    direction.to_owned(),
                    location(varying),
                    or_dash(varying.name.as_ref()),
                    self.type_name(&varying.ty),
                    or_dash(format.map(|name| name.trim_start_matches("VK_FORMAT_"))),
                    varying_notes(varying),
                ]);
            }
        }
        table
    }

    fn binding_table(&self) -> Table {
        let heads = [
            "set", "binding", "name", "type", "count", "access", "stages", "holds",
        ];
        let mut table = Table::new("Bindings", &heads);
        for binding in &self.bindings {
            table.add([
                binding.set.to_string(),
                or_dash(binding.binding),
                or_dash(binding.name.as_ref()),
                short_type(binding.descriptor_type.name()),
                count(binding.count) + &set_by(&binding.count_constants),
                access(binding.read, binding.written),
                binding.stages.to_string(),
                self.binding_notes(binding),
            ]);
        }
        table
    }

    fn binding_notes(&self, binding: &Binding) -> String {
        let mut notes = Vec::from_iter(self.contents(binding.block, binding.image.as_ref()));
        if let Some(index) = binding.input_attachment_index {
            notes.push(format!("attachment {index}"));
        }
        if let Some(slot) = &binding.counter {
            notes.push(format!("counter at {}.{}", slot.set, slot.binding));
        }
        for alias in &binding.aliases {
            let module = &self.modules[alias.module as usize];
            if let Some(block) = alias.block.filter(|_| alias.block != binding.block) {
                notes.push(format!("{} in {module}", self.struct_name(block)));
            }
        }
        notes.join(", ")
    }

    fn contents(&self, block: Option<u32>, image: Option<&Image>) -> Option<String> {
        let Some(image) = image else {
            return Some(self.struct_name(block?));
        };
        let mut words = vec![image.dim];
        words.extend(image.arrayed.then_some("array"));
        words.extend(image.multisampled.then_some("multisampled"));
        words.extend(image.depth.then_some("depth"));
        words.push(image.sampled_type.name());
        words.extend((image.format != "Unknown").then_some(image.format));
        Some(words.join(" "))
    }

    fn push_constant_table(&self) -> Table {
        let heads = ["offset", "size", "name", "stages", "holds"];
        let mut table = Table::new("Push constants", &heads);
        for block in &self.push_constants {
            table.add([
                block.offset.to_string(),
                block.size.to_string(),
                or_dash(block.name.as_ref()),
                block.stages.to_string(),
                self.struct_name(block.block),
            ]);
        }
        table
    }

    fn spec_constant_table(&self) -> Table {
        let heads = ["id", "name", "type", "default", "set to"];
        let mut table = Table::new("Specialization constants", &heads);
        for constant in &self.spec_constants {
            let is_set = constant.value != constant.default;
            table.add([
                constant.id.to_string(),
                or_dash(constant.name.as_ref()),
                constant.ty.name().to_owned(),
                constant.default.to_string(),
                join(is_set.then_some(constant.value), ""),
            ]);
        }
        table
    }

    fn heap_table(&self) -> Table {
        let heads = ["heap", "stages", "type", "access", "holds"];
        let mut table = Table::new("Descriptor heaps", &heads);
        for heap in &self.descriptor_heaps {
            let name = match heap.heap {
                Heap::Resource => "resource",
                Heap::Sampler => "sampler",
            };
            if heap.descriptors.is_empty() {
                table.add([name.to_owned(), heap.stages.to_string()]);
            }
            for descriptor in &heap.descriptors {
                table.add([
                    name.to_owned(),
                    heap.stages.to_string(),
                    short_type(descriptor.descriptor_type.name()),
                    access(descriptor.read, descriptor.written),
                    or_dash(self.contents(descriptor.block, descriptor.image.as_ref())),
                ]);
            }
        }
        table
    }

    /// The layout of the slots that several variables share. That of any other is its binding.
    fn layout_table(&self) -> Table {
        let heads = ["set", "binding", "type", "count", "stages"];
        let mut table = Table::new("Layout of the bindings that variables share", &heads);
        let is_same_slot = |a: &Binding, b: &Binding| (a.set, a.binding) == (b.set, b.binding);
        let slots = self.bindings.chunk_by(is_same_slot);
        let slots = slots.filter(|declared| declared[0].binding.is_some());
        for (declared, slot) in slots.zip(&self.pipeline_layout.bindings) {
            if declared.len() > 1 {
                table.add([
                    slot.set.to_string(),
                    slot.binding.to_string(),
                    short_type(slot.type_name()),
                    count(slot.count),
                    slot.stages.to_string(),
                ]);
            }
        }
        table
    }

    fn requirement_table(&self) -> Table {
        let requires = &self.requires;
        let title = format!("Requires Vulkan {}", requires.vulkan);
        let mut table = Table::new(title, &["kind", "name", "value"]);
        for name in &requires.extensions {
            table.add(["extension", name].map(String::from));
        }
        for name in &requires.features {
            table.add(["feature", name].map(String::from));
        }
        for property in &requires.properties {
            table.add(["property", property].map(String::from));
        }
        for choices in &requires.alternatives {
            table.add(["one of".to_owned(), choices.join(", ")]);
        }
        for (name, value) in &requires.limits {
            table.add(["limit".to_owned(), name.to_string(), value.to_string()]);
        }
        table
    }

    fn struct_table(&self, position: usize) -> Table {
        let structure = &self.structs[position];
        let mut title = format!("Struct {}", self.struct_name(position as u32));
        if let Some(size) = structure.size {
            title += &format!(", {size} bytes");
        }
        let mut table = Table::new(title, &["offset", "size", "name", "type", "layout"]);
        for member in &structure.members {
            let strides = member.ty.array.iter().filter_map(|level| level.stride);
            let mut notes: Vec<_> = strides.map(|bytes| format!("stride {bytes}")).collect();
            if let Some(bytes) = member.ty.matrix_stride {
                let vectors = if member.ty.row_major { "row" } else { "column" };
                notes.push(format!("{vectors} stride {bytes}"));
            }
            table.add([
                or_dash(member.offset),
                or_dash(member.size),
                or_dash(member.name.as_ref()),
                self.type_name(&member.ty),
                notes.join(", "),
            ]);
        }
        table
    }

    /// Names need not be there and need not be unique, so the position comes too.
    fn struct_name(&self, position: u32) -> String {
        let name = self.structs[position as usize].name.as_deref();
        let name: String = name.unwrap_or("").chars().take(LONGEST_MENTION).collect();
        format!("{name}#{position}")
    }

    /// Such as `float32x4[2]`. A reference shows what it points to, but no further.
    fn type_name(&self, ty: &DataType) -> String {
        let reference = ty.reference.map(|it| &self.buffer_references[it as usize]);
        let mut name = match reference.and_then(|it| it.pointee.as_ref()) {
            Some(pointee) => format!("*{}", self.element_name(pointee)),
            None => self.element_name(ty),
        };
        for level in &ty.array {
            name += &match level.length {
                0 => "[]".to_owned(),
                length => format!("[{length}{}]", set_by(&level.length_constants)),
            };
        }
        name
    }

    fn element_name(&self, ty: &DataType) -> String {
        match (ty.structure, ty.columns, ty.rows) {
            (Some(position), _, _) => self.struct_name(position),
            (None, 1, 1) => ty.base.name().to_owned(),
            (None, 1, rows) => format!("{}x{rows}", ty.base.name()),
            (None, columns, rows) => format!("{}x{columns}x{rows}", ty.base.name()),
        }
    }
}

fn location(varying: &Varying) -> String {
    match (varying.location, varying.component) {
        (Some(location), 0) => location.to_string(),
        (Some(location), component) => format!("{location}.{component}"),
        (None, _) => or_dash(varying.built_in),
    }
}

fn varying_notes(varying: &Varying) -> String {
    let mut notes = Vec::from_iter(varying.semantic.clone());
    notes.extend(varying.qualifiers.iter().map(ToString::to_string));
    notes.extend((varying.index != 0).then(|| format!("index {}", varying.index)));
    notes.extend(varying.arrayed.then(|| "arrayed".to_owned()));
    notes.extend((!varying.used).then(|| "unused".to_owned()));
    notes.join(", ")
}

fn set_by(constants: &[u32]) -> String {
    match constants {
        [] => String::new(),
        _ => format!(" (SpecId {})", join(constants, ", ")),
    }
}

fn short_type(name: &str) -> String {
    name.trim_start_matches("VK_DESCRIPTOR_TYPE_").to_owned()
}

fn count(count: u64) -> String {
    match count {
        0 => "unsized".to_owned(),
        _ => count.to_string(),
    }
}

fn access(is_read: bool, is_written: bool) -> String {
    let text = match (is_read, is_written) {
        (true, true) => "read, write",
        (true, false) => "read",
        (false, true) => "write",
        (false, false) => "-",
    };
    text.to_owned()
}

fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    let texts: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    texts.join(separator)
}

/// Rows under a title. Control characters are escaped, so a name cannot forge a row.
struct Table {
    title: String,
    heads: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    fn new(title: impl AsRef<str>, heads: &[&str]) -> Self {
        Self {
            title: escape_controls(title.as_ref()),
            heads: heads.iter().map(ToString::to_string).collect(),
            rows: Vec::new(),
        }
    }

    fn add(&mut self, cells: impl IntoIterator<Item = String>) {
        let cells = cells.into_iter().map(|cell| escape_controls(&cell));
        self.rows.push(cells.collect());
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.title)?;
        if self.rows.is_empty() {
            return Ok(());
        }
        let mut widths = vec![0; self.heads.len()];
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.chars().count().min(WIDEST_COLUMN).max(*width);
            }
        }
        for row in std::iter::once(&self.heads).chain(&self.rows) {
            let mut line = String::new();
            for ((cell, head), &width) in row.iter().zip(&self.heads).zip(&widths) {
                // A column with nothing in it is left out.
                if width != 0 {
                    let width = width.max(head.len());
                    line += &format!("  {cell:width$}");
                }
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
