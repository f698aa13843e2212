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

/// Columns are found by their names, so their order is free and others may stand between them.
fn rows(csv: &str, names: &[&str]) -> Result<Vec<(String, Vec<u32>)>> {
    let refuse = |row: usize, reason: String| {
        Diagnostic::error("malformed-csv", format!("row {row}: {reason}"))
    };
    let mut format = csv::ReaderBuilder::new();
    let reader = format
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(csv.as_bytes());
    let records = reader.into_records().collect::<csv::Result<Vec<_>>>();
    let records = records.map_err(|error| Diagnostic::error("malformed-csv", error.to_string()))?;
    let mut records = records
        .iter()
        .zip(1..)
        .filter(|(record, _)| !record.as_slice().is_empty());

    let header = records.next();
    let find = |name: &&str| {
        header?
            .0
            .iter()
            .position(|cell| cell.eq_ignore_ascii_case(name))
    };
    let columns: Vec<usize> = names
        .iter()
        .map(find)
        .collect::<Option<_>>()
        .ok_or_else(|| {
            refuse(
                header.map_or(1, |(_, row)| row),
                format!("expected the columns {}, between commas", names.join(",")),
            )
        })?;
    let width = header.map_or(0, |(header, _)| header.len());
    let read = |(record, row): (&csv::StringRecord, usize)| {
        if record.len() < width || record.iter().skip(width).any(|cell| !cell.is_empty()) {
            return Err(refuse(
                row,
                format!(
                    "it has {} columns, and the header has {width}",
                    record.len()
                ),
            ));
        }
        let parts = columns
            .iter()
            .zip(names)
            .skip(1)
            .flat_map(|(&column, &name)| match name {
                "features" => record[column].split_terminator('/').collect(),
                _ => vec![&record[column]],
            });
        let numbers = parts.map(|part| {
            part.parse()
                .map_err(|_| refuse(row, format!("{part:?} is not an integer")))
        });
        Ok((record[columns[0]].into(), numbers.collect::<Result<_>>()?))
    };
    records.map(read).collect()
}
