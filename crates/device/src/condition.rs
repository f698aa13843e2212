//! What a rule can ask of a device.

use std::fmt;

use spirvana_grammar::Version;

/// One thing that a module needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    /// Vulkan's identifier for the rule.
    pub vuid: &'static str,
    /// What has the need, such as `capability Int64`. If no device can meet it, what is wrong.
    pub subject: String,
    /// Any one of these meets it. Empty if no device can.
    pub any_of: Vec<Condition>,
    /// The index of the first instruction that has the need. None if it is the header's.
    pub instruction: Option<usize>,
}

/// A fact about a device. Features, properties and limits have the names of Vulkan's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// It has this version of Vulkan, or a later one.
    Vulkan(Version),
    /// It has this extension.
    Extension(&'static str),
    /// It lacks this extension.
    NoExtension(&'static str),
    /// It has this feature.
    Feature(&'static str),
    /// It lacks this feature.
    NoFeature(&'static str),
    /// This Boolean property is true.
    Property(&'static str),
    /// This property has this flag.
    Flag(&'static str, &'static str),
    /// This property has any value but this one.
    Not(&'static str, &'static str),
    /// This limit is so much or more.
    AtLeast(&'static str, Amount),
    /// This limit is so much or less.
    AtMost(&'static str, i64),
}

impl Condition {
    /// The property or limit that it is about.
    pub(crate) fn property(self) -> Option<&'static str> {
        match self {
            Self::Property(name)
            | Self::Flag(name, _)
            | Self::Not(name, _)
            | Self::AtLeast(name, _)
            | Self::AtMost(name, _) => Some(name),
            _ => None,
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vulkan(version) => write!(f, "Vulkan {version}"),
            Self::Extension(name) | Self::Feature(name) | Self::Property(name) => f.write_str(name),
            Self::NoExtension(name) | Self::NoFeature(name) => write!(f, "no {name}"),
            Self::Flag(name, flag) => write!(f, "{flag} in {name}"),
            Self::Not(name, value) => write!(f, "{name} != {value}"),
            Self::AtLeast(name, amount) => write!(f, "{name} >= {}", amount.least()),
            Self::AtMost(name, most) => write!(f, "{name} <= {most}"),
        }
    }
}

/// How much of a limit a module takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Amount {
    /// So much on every device.
    Fixed(u64),
    /// So much, and what the device keeps for itself by this property.
    Reserved(u64, &'static str),
    /// The memory for a mesh shader's outputs.
    Mesh(MeshOutputs),
}

/// What Vulkan's formula for the output memory of a mesh shader takes from the module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MeshOutputs {
    pub(crate) vertices: u64,
    pub(crate) bytes_per_vertex: u64,
    pub(crate) primitives: u64,
    pub(crate) bytes_per_primitive: u64,
    pub(crate) payload: u64,
}

impl Amount {
    /// The amount on the device where it is least.
    pub fn least(self) -> u64 {
        self.given(|_| None)
    }

    /// The amount on a device with these properties.
    pub(crate) fn given(self, property: impl Fn(&str) -> Option<u64>) -> u64 {
        match self {
            Self::Fixed(amount) => amount,
            Self::Reserved(amount, name) => amount.saturating_add(property(name).unwrap_or(0)),
            Self::Mesh(mesh) => {
                let memory = |count: u64, bytes: u64, granularity| {
                    let step = property(granularity).unwrap_or(1).max(1);
                    let count = count.checked_next_multiple_of(step).unwrap_or(u64::MAX);
                    count.saturating_mul(bytes)
                };
                let vertices = memory(
                    mesh.vertices,
                    mesh.bytes_per_vertex,
                    "meshOutputPerVertexGranularity",
                );
                let primitives = memory(
                    mesh.primitives,
                    mesh.bytes_per_primitive,
                    "meshOutputPerPrimitiveGranularity",
                );
                vertices
                    .saturating_add(primitives)
                    .saturating_add(mesh.payload)
            }
        }
    }
}
