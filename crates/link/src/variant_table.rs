//! Which devices each variant is for, and the CSV files that say so.

use spirvana_core::Diagnostic;

use crate::Result;

/// The devices that each input is a variant for, under SPV_INTEL_function_variants.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variants {
    /// An input's name, and a target followed by its features. Any one row of an input selects it.
    pub targets: Vec<(String, Vec<u32>)>,
    /// An input's name, and a category, family, comparison opcode and architecture. All rows of one family must hold.
    pub architectures: Vec<(String, Vec<u32>)>,
    /// Whether a variant also needs the device to have its capabilities.
    pub check_capabilities: bool,
}

impl Variants {
    /// Reads [`Self::targets`] from CSV with the header `module,target,features`. Slashes separate features.
    ///
    /// # Errors
    /// If the header or a row has another form.
    pub fn read_targets(&mut self, csv: &str) -> Result {
        self.targets = rows(csv, &["module", "target", "features"])?;
        Ok(())
    }

    /// Reads [`Self::architectures`] from CSV with the header `module,category,family,op,architecture`.
    ///
    /// # Errors
    /// If the header or a row has another form.
    pub fn read_architectures(&mut self, csv: &str) -> Result {
        self.architectures = rows(csv, &["module", "category", "family", "op", "architecture"])?;
        Ok(())
    }
}

fn rows(csv: &str, header: &[&str]) -> Result<Vec<(String, Vec<u32>)>> {
    let lines = csv.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let mut rows = Vec::new();
    for (position, (line, number)) in lines.enumerate() {
        let refuse = |reason: String| Diagnostic::error("malformed-csv", format!("line {number}: {reason}"));
        let cells: Vec<&str> = line.split(',').map(|cell| cell.trim().trim_matches('"')).collect();
        if cells.len() != header.len() || position == 0 && cells != header {
            return Err(refuse(format!("expected the columns {}", header.join(","))));
        }
        if position != 0 {
            let parts = cells.iter().zip(header).skip(1).flat_map(|(cell, &column)| match column {
                "features" => cell.split_terminator('/').collect(),
                _ => vec![*cell],
            });
            let numbers = parts.map(|part| part.parse().map_err(|_| refuse(format!("{part:?} is not a number"))));
            rows.push((cells[0].into(), numbers.collect::<Result<_>>()?));
        }
    }
    Ok(rows)
}
