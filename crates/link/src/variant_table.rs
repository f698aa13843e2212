//! Which devices each variant is for, and the CSV files that say so.

use csv::StringRecord;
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

/// Reads the columns called `names`: the first as text, and the others as one list of numbers.
/// Columns are found by their names, so their order is free and others may stand between them.
fn rows(csv: &str, names: &[&str]) -> Result<Vec<(String, Vec<u32>)>> {
    let mut records = filled_records(csv)?.into_iter();
    let (header_row, header) = records.next().unwrap_or((1, StringRecord::new()));
    let position = |name: &&str| {
        header
            .iter()
            .position(|cell| cell.eq_ignore_ascii_case(name))
    };
    let Some(columns) = names.iter().map(position).collect::<Option<Vec<usize>>>() else {
        let reason = format!("expected the columns {}, between commas", names.join(","));
        return Err(refusal(header_row, &reason));
    };

    let mut rows = Vec::new();
    for (row, record) in records {
        // A spreadsheet may pad a row with empty cells.
        let has_extra_cells = record
            .iter()
            .skip(header.len())
            .any(|cell| !cell.is_empty());
        if record.len() < header.len() || has_extra_cells {
            let reason = format!(
                "it has {} columns, and the header has {}",
                record.len(),
                header.len()
            );
            return Err(refusal(row, &reason));
        }
        let mut numbers = Vec::new();
        for (&column, &name) in columns.iter().zip(names).skip(1) {
            let parts = match name {
                "features" => record[column].split_terminator('/').collect(),
                _ => vec![&record[column]],
            };
            for part in parts {
                let not_integer = |_| refusal(row, &format!("{part:?} is not an integer"));
                numbers.push(part.parse().map_err(not_integer)?);
            }
        }
        rows.push((record[columns[0]].to_owned(), numbers));
    }
    Ok(rows)
}

/// The records that hold anything, each with the number of its row.
fn filled_records(csv: &str) -> Result<Vec<(usize, StringRecord)>> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(csv.as_bytes());
    let mut records = Vec::new();
    for (row, record) in (1..).zip(reader.into_records()) {
        let record = record.map_err(|error| refusal(row, &error.to_string()))?;
        if !record.as_slice().is_empty() {
            records.push((row, record));
        }
    }
    Ok(records)
}

fn refusal(row: usize, reason: &str) -> Diagnostic {
    Diagnostic::error("malformed-csv", format!("row {row}: {reason}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn architectures_are_read_by_column_name() {
        let mut table = Variants::default();
        table
            .read_architectures("op,module,family,category,architecture\n170,a.spv,2,1,9,,\n")
            .unwrap();
        assert_eq!(
            table.architectures,
            [("a.spv".to_owned(), vec![1, 2, 170, 9])]
        );
    }

    #[test]
    fn an_error_names_the_row_and_the_cause() {
        let error = |csv| Variants::default().read_targets(csv).unwrap_err().message;
        assert!(error("").starts_with("row 1: expected the columns module,target,features"));
        assert!(error("module,target,features\na,1").starts_with("row 2: it has 2 columns"));
        assert_eq!(
            error("module,target,features\na,1,2/x"),
            r#"row 2: "x" is not an integer"#
        );
    }
}
