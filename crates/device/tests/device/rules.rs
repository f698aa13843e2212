//! Runs `cases.txt`, and keeps `docs/device-rules.md` true.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use spirvana_core::Binary;
use spirvana_device::{Condition, Device, Need, check, needs, requirements};
use spirvana_grammar::{TargetEnv, Version};

/// The length of the number that ends a VUID.
const DIGITS: usize = 5;

struct Case {
    title: &'static str,
    module: Binary<'static>,
    expected: Vec<(&'static str, &'static str)>,
    unexpected: Vec<&'static str>,
}

fn cases() -> impl Iterator<Item = Case> {
    include_str!("cases.txt")
        .split("\n== ")
        .skip(1)
        .map(|text| {
            let (header, rest) = text.split_once('\n').unwrap();
            let (stage, title) = header.split_once(' ').unwrap();
            let marked = |mark| rest.lines().filter_map(move |line| line.strip_prefix(mark));
            let source = rest.lines().filter(|line| !line.starts_with(['>', '!']));
            let source: String = source.map(|line| format!("\n{line}")).collect();
            Case {
                title,
                module: crate::module(stage, &source, TargetEnv::Vulkan1_0),
                expected: marked("> ").map(|it| it.split_once(' ').unwrap()).collect(),
                unexpected: marked("! ").flat_map(str::split_whitespace).collect(),
            }
        })
}

fn number(vuid: &str) -> &str {
    &vuid[vuid.len() - DIGITS..]
}

fn conditions(need: &Need) -> String {
    let conditions: Vec<String> = need.any_of.iter().map(Condition::to_string).collect();
    if conditions.is_empty() {
        "never".into()
    } else {
        conditions.join(" or ")
    }
}

/// A device on which the first condition of `need` is just met, or just not, and no other is.
fn device_at_the_edge(need: &Need, meets_it: bool) -> Device {
    let mut version = "1.0.0".to_owned();
    let mut block = json!({});
    for (position, &condition) in need.any_of.iter().enumerate() {
        let is_met = meets_it && position == 0;
        let shortfall = i64::from(!is_met);
        let (name, value): (&str, Value) = match condition {
            Condition::Vulkan(wanted) if is_met => {
                version = format!("{wanted}.0");
                continue;
            }
            Condition::Vulkan(_) => continue,
            Condition::Extension(name) | Condition::NoExtension(name) => {
                if is_met == (condition == Condition::Extension(name)) {
                    block["extensions"][name] = json!(1);
                }
                continue;
            }
            Condition::Feature(name) | Condition::NoFeature(name) => {
                let is_on = is_met == (condition == Condition::Feature(name));
                block["features"]["Any"][name] = json!(is_on);
                continue;
            }
            Condition::Property(name) => (name, json!(is_met)),
            Condition::Flag(name, flag) => (name, json!([if is_met { flag } else { "OTHER" }])),
            Condition::Not(name, value) => (name, json!(if is_met { "OTHER" } else { value })),
            Condition::AtLeast(name, amount) => (name, json!(amount.least() as i64 - shortfall)),
            Condition::AtMost(name, most) => (name, json!(most + shortfall)),
        };
        block["properties"]["Any"][name] = value;
    }
    let file = json!({
        "capabilities": { "all": block },
        "profiles": { "edge": { "api-version": version, "capabilities": ["all"] } },
    });
    Device::from_profiles(&[file.to_string()], None).unwrap()
}

#[test]
fn each_case_has_its_needs_and_they_fire_at_the_edge() {
    for case in cases() {
        let title = case.title;
        let found = needs(&case.module);
        for &(rule, wanted) in &case.expected {
            let is_it = |need: &&Need| number(need.vuid) == rule && conditions(need) == wanted;
            let need = found.iter().find(is_it);
            let need = need.unwrap_or_else(|| panic!("{title}: no {rule} {wanted} in {found:#?}"));
            let fires = |meets_it| {
                let device = device_at_the_edge(need, meets_it);
                let errors = check(&case.module, &device, usize::MAX, true);
                errors.iter().any(|error| {
                    error.vuid.as_deref() == Some(need.vuid)
                        && error.message.starts_with(&need.subject)
                        && !error.places.is_empty()
                })
            };
            assert!(fires(false), "{title}: {rule} does not fire");
            assert!(
                need.any_of.is_empty() || !fires(true),
                "{title}: {rule} always fires"
            );
        }
        for need in &found {
            assert!(
                !case.unexpected.contains(&number(need.vuid)),
                "{title}: {need:?}"
            );
        }
    }
}

#[test]
fn damaged_modules_do_not_panic() {
    for case in cases() {
        let words = case.module.words();
        let mut damaged = words.to_vec();
        // Each operand in turn names its own instruction, or is as large as can be.
        for inst in case.module.instructions() {
            for position in inst.offset() + 1..inst.offset() + inst.words().len() {
                for word in [inst.id(), u32::MAX] {
                    damaged[position] = word;
                    if let Ok(binary) = Binary::parse(&damaged) {
                        assert!(requirements(&binary).vulkan <= Version::V1_4);
                    }
                }
                damaged[position] = words[position];
            }
        }
    }
}

/// The numbers of the rules that the files in `folder` cite.
fn cited_in(folder: &Path) -> BTreeSet<String> {
    let mut cited = BTreeSet::new();
    for file in std::fs::read_dir(folder).unwrap() {
        let code = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let strings = code.split('"').filter_map(|text| text.rsplit('-').next());
        let is_number = |it: &&str| it.len() == DIGITS && it.bytes().all(|it| it.is_ascii_digit());
        cited.extend(strings.filter(is_number).map(str::to_owned));
    }
    cited
}

#[test]
fn the_manual_lists_what_is_checked_and_each_of_those_has_a_case() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let expected = cases().flat_map(|case| case.expected);
    let mut tested: BTreeSet<String> = expected.map(|(rule, _)| rule.to_owned()).collect();
    // The version of a module is in its header, so `requirements.rs` tests this one.
    tested.insert("08737".to_owned());
    assert_eq!(cited_in(&root.join("src/needs")), tested);

    let manual = std::fs::read_to_string(root.join("../../docs/device-rules.md")).unwrap();
    let rows = manual.lines().filter(|line| line.starts_with("| VUID-"));
    let rows: Vec<Vec<&str>> = rows
        .map(|row| row.split('|').map(str::trim).collect())
        .collect();
    let checked = rows.iter().filter(|row| row[2] == "checked");
    let listed: BTreeSet<String> = checked.map(|row| number(row[1]).to_owned()).collect();
    assert_eq!(listed, tested);

    let run_time = rows
        .iter()
        .filter(|row| row[1].starts_with("VUID-RuntimeSpirv-"));
    for verdict in BTreeSet::from_iter(run_time.clone().map(|row| row[2])) {
        let count = run_time.clone().filter(|row| row[2] == verdict).count();
        assert!(
            manual.contains(&format!("| {verdict} | {count} |")),
            "{verdict}: {count}"
        );
    }
    for case in cases() {
        for need in needs(&case.module) {
            assert!(rows.iter().any(|row| row[1] == need.vuid), "{}", need.vuid);
        }
    }
}
