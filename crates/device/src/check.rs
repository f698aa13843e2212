//! Holds a module's needs against a device.

use spirvana_core::{Binary, Diagnostic, Quoter};

use crate::{Amount, Condition, Device, Need, needs};

const SUPPORT: &str = "device-support";
const LIMIT: &str = "device-limit";
const RUN_TIME: &str = "run-time-rule";

/// The code of each diagnostic that [`check`] gives, with the rule in one sentence.
pub const RULES: [(&str, &str); 3] = [
    (
        SUPPORT,
        "The device has each version, extension, feature and property that the module needs.",
    ),
    (LIMIT, "The module stays within the device's limits."),
    (
        RUN_TIME,
        "The module does nothing that Vulkan forbids on every device.",
    ),
];

/// An error for each of the first `max_errors` needs of `binary` that `device` does not meet.
/// With `friendly_names`, instructions are quoted with names for their ids.
pub fn check(
    binary: &Binary,
    device: &Device,
    max_errors: usize,
    friendly_names: bool,
) -> Vec<Diagnostic> {
    let mut unmet = needs(binary);
    unmet.retain(|need| device.fails(&need.any_of));
    if unmet.is_empty() {
        return Vec::new();
    }
    unmet.sort_by_key(|need| need.instruction);
    unmet.truncate(max_errors.max(1));

    let mut quoter = Quoter::new(binary);
    if !friendly_names {
        quoter.names = None;
    }
    let report = |need: Need| {
        let diagnostic = describe(&need, device).with_vuid(need.vuid);
        match need.instruction {
            Some(index) => diagnostic.at(quoter.place(binary.instruction(index))),
            None => diagnostic,
        }
    };
    unmet.into_iter().map(report).collect()
}

fn describe(need: &Need, device: &Device) -> Diagnostic {
    let code = match need.any_of.first() {
        None => return Diagnostic::error(RUN_TIME, need.subject.clone()),
        Some(Condition::AtLeast(..) | Condition::AtMost(..)) => LIMIT,
        Some(_) => SUPPORT,
    };
    let mut wanted = Vec::new();
    let mut figures = Vec::new();
    for &condition in &need.any_of {
        figures.extend(device.figure(condition));
        match condition {
            // Nobody can take these from a device, so they are no advice.
            Condition::NoExtension(_) | Condition::NoFeature(_) => {}
            Condition::AtLeast(limit, amount) => {
                let here = Amount::Fixed(amount.given(|name| device.number(name)));
                wanted.push(Condition::AtLeast(limit, here).to_string());
            }
            _ => wanted.push(condition.to_string()),
        }
    }
    let shortfall = match (figures.as_slice(), wanted.len()) {
        ([], 1) => "which the device lacks".to_owned(),
        ([], _) => "but the device has none of them".to_owned(),
        _ => format!("but the device has {}", figures.join(" and ")),
    };
    let wanted = wanted.join(" or ");
    Diagnostic::error(
        code,
        format!("{} needs {wanted}, {shortfall}", need.subject),
    )
}
