//! Renders the tables. Rows refer to each other by position, so the tables hold no pointers to
//! relocate.

use std::collections::HashMap;

use serde_json::Value;

use super::source::{Grammar, class, list, number, strings, text};

#[path = "../../../crates/grammar/src/name_hash.rs"]
mod name_hash;
use name_hash::{Namespace, SLOT_COUNT};

/// Past the end of the names and of the opcodes, which is how a look-up knows to stop.
const EMPTY_SLOT: u16 = u16::MAX;

pub fn render(grammar: &Grammar) -> String {
    let mut tables = Tables {
        slots: vec![EMPTY_SLOT; SLOT_COUNT],
        ..Tables::default()
    };
    tables.add_instructions(&grammar.instructions, Namespace::Opcodes);
    for (index, set) in grammar.sets.iter().enumerate() {
        let instructions = tables.add_instructions(&set.instructions, Namespace::Set(index as u8));
        let row = format!(
            "set({}, {}, {instructions})",
            tables.text(set.import),
            set.revision
        );
        tables.push("SETS: SetInfo", row);
    }
    for (index, kind) in grammar.kinds.iter().enumerate() {
        tables.add_kind(kind, Namespace::Kind(index as u8));
    }
    for (index, extension) in grammar.extensions.iter().enumerate() {
        let name = tables.add_name(Namespace::Extensions, extension, index);
        tables.push("EXTENSION_NAMES: Text", name);
    }
    for (number, vendor, tool) in &grammar.generators {
        let row = format!(
            "generator({number}, {}, {})",
            tables.text(vendor),
            tables.text(tool)
        );
        tables.push("GENERATORS: Generator", row);
    }
    tables.finish(grammar)
}

#[derive(Default)]
struct Tables {
    /// The rows of each table, under its `NAME: RowType`.
    rows: std::collections::BTreeMap<&'static str, Vec<String>>,
    text: Vec<String>,
    text_length: usize,
    text_offsets: HashMap<String, usize>,
    spans: HashMap<(&'static str, Vec<String>), usize>,
    slots: Vec<u16>,
}

impl Tables {
    fn add_instructions(&mut self, instructions: &[Value], namespace: Namespace) -> String {
        const TABLE: &str = "INSTRUCTIONS: InstructionInfo";
        let start = self.length(TABLE);
        for instruction in instructions {
            let operands = list(instruction, "operands");
            let has = |kind| {
                operands
                    .iter()
                    .take(2)
                    .any(|operand| operand["kind"] == kind)
            };
            let has_type = has("IdResultType");
            let has_result = has("IdResult");
            let operands =
                self.operands(&operands[usize::from(has_type) + usize::from(has_result)..]);
            let token = self.token(
                instruction,
                "opname",
                "opcode",
                namespace,
                self.length(TABLE),
            );
            let class = class(instruction);
            self.push(
                TABLE,
                format!(
                    "instruction({token}, Class::{class}, {has_type}, {has_result}, {operands})"
                ),
            );
        }
        format!("Span({start}, {})", instructions.len())
    }

    fn add_kind(&mut self, kind: &Value, namespace: Namespace) {
        const TABLE: &str = "ENUMERANTS: Enumerant";
        let start = self.length(TABLE);
        let enumerants = list(kind, "enumerants");
        for enumerant in enumerants {
            let token = self.token(
                enumerant,
                "enumerant",
                "value",
                namespace,
                self.length(TABLE),
            );
            let parameters = self.operands(list(enumerant, "parameters"));
            self.push(TABLE, format!("enumerant({token}, {parameters})"));
        }
        let bases: Vec<Value> = strings(kind, "bases")
            .map(|base| serde_json::json!({ "kind": base }))
            .collect();
        let name = self.text(text(kind, "kind"));
        let bases = self.operands(&bases);
        let category = text(kind, "category");
        let row = format!(
            "kind({name}, Category::{category}, Span({start}, {}), {bases})",
            enumerants.len()
        );
        self.push("KINDS: KindInfo", row);
    }

    /// What opcodes and enumerants have in common: names, a value, and what enables them.
    fn token(
        &mut self,
        token: &Value,
        name_key: &str,
        value_key: &str,
        namespace: Namespace,
        row: usize,
    ) -> String {
        let name = self.add_name(namespace, text(token, name_key), row);
        let aliases = strings(token, "aliases")
            .map(|alias| self.add_name(namespace, alias, row))
            .collect();
        let capabilities = strings(token, "capabilities")
            .map(|name| format!("Capability::{name}"))
            .collect();
        let extensions = strings(token, "extensions")
            .map(|name| format!("Extension::{}", &name["SPV_".len()..]))
            .collect();
        let version =
            |key, default: &str| match token[key].as_str().unwrap_or(default).split_once('.') {
                Some((major, minor)) => format!("Some(Version::new({major}, {minor}))"),
                None => "None".into(),
            };
        format!(
            "token({name}, {}, {}, {}, {}, {}, {})",
            number(token, value_key),
            self.span("ALIASES: Text", aliases),
            self.span("CAPABILITIES: Capability", capabilities),
            self.span("EXTENSIONS: Extension", extensions),
            version("version", "1.0"),
            version("lastVersion", "None"),
        )
    }

    fn operands(&mut self, operands: &[Value]) -> String {
        let rows = operands.iter().map(|operand| {
            let quantifier = match text(operand, "quantifier") {
                "?" => "Optional",
                "*" => "Any",
                _ => "One",
            };
            let name = self.text(&text(operand, "name").replace('\'', "").replace(" +\n", " "));
            format!(
                "operand(OperandKind::{}, Quantifier::{quantifier}, {name})",
                text(operand, "kind")
            )
        });
        let rows = rows.collect();
        self.span("OPERANDS: OperandInfo", rows)
    }

    /// Makes `row` findable by name, and returns the name's place in the text.
    fn add_name(&mut self, namespace: Namespace, name: &str, row: usize) -> String {
        const TABLE: &str = "NAMES: Name";
        assert!(
            self.length(TABLE) < SLOT_COUNT / 2,
            "the name index needs more slots"
        );
        let free = namespace
            .probe(name.as_bytes())
            .find(|&slot| self.slots[slot] == EMPTY_SLOT);
        self.slots[free.expect("half of the slots are empty")] = self.length(TABLE) as u16;
        let text = self.text(name);
        self.push(
            TABLE,
            format!("Name({text}, Namespace::{namespace:?}, {row})"),
        );
        text
    }

    /// Adds `text` to the one string that holds all names, unless it is there, and gives its place.
    fn text(&mut self, text: &str) -> String {
        let offset = *self.text_offsets.entry(text.into()).or_insert_with(|| {
            self.text.push(text.into());
            self.text_length += text.len();
            self.text_length - text.len()
        });
        format!("Text({offset}, {})", text.len())
    }

    /// Adds `rows` to `table`, unless the same list is there, and gives their place.
    fn span(&mut self, table: &'static str, rows: Vec<String>) -> String {
        let length = rows.len();
        let all = self.rows.entry(table).or_default();
        let start = self
            .spans
            .entry((table, rows))
            .or_insert_with_key(|(_, rows)| {
                all.extend_from_slice(rows);
                all.len() - length
            });
        format!("Span({start}, {length})")
    }

    fn length(&self, table: &str) -> usize {
        self.rows.get(table).map_or(0, Vec::len)
    }

    fn push(&mut self, table: &'static str, row: String) {
        self.rows.entry(table).or_default().push(row);
    }

    fn finish(mut self, grammar: &Grammar) -> String {
        let opcodes: Vec<u64> = grammar
            .instructions
            .iter()
            .map(|instruction| number(instruction, "opcode"))
            .collect();
        let last_opcode = *opcodes.last().expect("the grammar has instructions");
        let positions = (0..=last_opcode).map(|opcode| {
            let position = opcodes.binary_search(&opcode);
            position.unwrap_or(EMPTY_SLOT.into()).to_string()
        });
        self.rows.insert("OP_POSITIONS: u16", positions.collect());
        self.rows.insert(
            "SLOTS: u16",
            self.slots.iter().map(u16::to_string).collect(),
        );

        let lines: String = self
            .text
            .iter()
            .map(|text| format!("    {text:?},\n"))
            .collect();
        let mut code = format!("pub(crate) const TEXT: &str = concat!(\n{lines});\n");
        for (table, rows) in &self.rows {
            let (name, row_type) = table
                .split_once(": ")
                .expect("tables are named `NAME: RowType`");
            let per_line = if row_type == "u16" { 16 } else { 1 };
            let lines: String = rows
                .chunks(per_line)
                .map(|line| format!("    {},\n", line.join(", ")))
                .collect();
            code += &format!(
                "\npub(crate) static {name}: [{row_type}; {}] = [\n{lines}];\n",
                rows.len()
            );
        }
        code
    }
}
