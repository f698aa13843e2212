//! The cube-map instructions, by Vulkan's table of face selection. A tie goes to z, then to y.

use spirvana_grammar::Glsl;
use spirvana_ir::Builder;
use spirvana_ir::prelude::*;

/// The positions of a direction's components.
const X: usize = 0;
const Y: usize = 1;
const Z: usize = 2;

/// What both instructions need to know of a direction.
struct Direction {
    float: Id,
    boolean: Id,
    components: [Id; 3],
    is_negative: [Id; 3],
    z_magnitude: Id,
    xy_magnitude: Id,
    is_z_major: Id,
    y_beats_x: Id,
}

impl Direction {
    /// `vector` may also be a pointer to the direction. None if it has not three components.
    fn new(code: &mut Builder, vector: Id) -> Option<Self> {
        let vector = if code.module.pointee(vector).is_some() {
            code.load(vector)
        } else {
            vector
        };
        let Type::Vector {
            component: float,
            count: 3,
        } = code.module.value_type(vector)
        else {
            return None;
        };
        let boolean = code.module.bool_type();
        let zero = code.module.zero(float);
        let components = [0, 1, 2].map(|index| code.extract(vector, &[index]));
        let [x, y, z] =
            components.map(|value| code.extended(ExtSet::Glsl, Glsl::FAbs.0, float, &[value]));
        let is_negative =
            components.map(|value| code.op(Op::FOrdLessThan, boolean, &[value, zero]));
        let xy_magnitude = code.extended(ExtSet::Glsl, Glsl::FMax.0, float, &[x, y]);
        let is_z_major = code.op(Op::FOrdGreaterThanEqual, boolean, &[z, xy_magnitude]);
        let y_beats_x = code.op(Op::FOrdGreaterThanEqual, boolean, &[y, x]);
        Some(Self {
            float,
            boolean,
            components,
            is_negative,
            z_magnitude: z,
            xy_magnitude,
            is_z_major,
            y_beats_x,
        })
    }
}

/// The face that `vector` points at: 0 for +x, 1 for -x, 2 for +y, and so on.
pub fn face_index(code: &mut Builder, vector: Id) -> Option<Id> {
    let Direction {
        float,
        is_negative,
        is_z_major,
        y_beats_x,
        ..
    } = Direction::new(code, vector)?;
    let [x_face, y_face, z_face] = [0u8, 1, 2].map(|axis| {
        let [positive, negative] =
            [2 * axis, 2 * axis + 1].map(|face| constant(code, float, face.into()));
        code.op(
            Op::Select,
            float,
            &[is_negative[usize::from(axis)], negative, positive],
        )
    });
    let xy_face = code.op(Op::Select, float, &[y_beats_x, y_face, x_face]);
    Some(code.op(Op::Select, float, &[is_z_major, z_face, xy_face]))
}

/// Where `vector` meets its face, as `s` and `t` from 0 to 1.
pub fn face_coordinate(code: &mut Builder, ty: Id, vector: Id) -> Option<Id> {
    let direction = Direction::new(code, vector)?;
    let Direction {
        float,
        boolean,
        components: [x, _, z],
        is_negative,
        is_z_major,
        ..
    } = direction;
    let [minus_x, minus_y, minus_z] = direction
        .components
        .map(|value| code.op(Op::FNegate, float, &[value]));
    let is_z_minor = code.op(Op::LogicalNot, boolean, &[is_z_major]);
    let is_y_major = code.op(Op::LogicalAnd, boolean, &[is_z_minor, direction.y_beats_x]);

    let mut select =
        |condition, if_true, if_false| code.op(Op::Select, float, &[condition, if_true, if_false]);
    let s_on_z = select(is_negative[Z], minus_x, x);
    let s_on_x = select(is_negative[X], z, minus_z);
    let s_on_xy = select(is_y_major, x, s_on_x);
    let s = select(is_z_major, s_on_z, s_on_xy);
    let t_on_y = select(is_negative[Y], minus_z, z);
    let t = select(is_y_major, t_on_y, minus_y);

    // On the face, each coordinate runs from minus the major magnitude to plus it.
    let major = code.extended(
        ExtSet::Glsl,
        Glsl::FMax.0,
        float,
        &[direction.z_magnitude, direction.xy_magnitude],
    );
    let two = constant(code, float, 2.0);
    let side = code.op(Op::FMul, float, &[two, major]);
    let [position, sides] =
        [[s, t], [side, side]].map(|parts| code.op(Op::CompositeConstruct, ty, &parts));
    let from_centre = code.op(Op::FDiv, ty, &[position, sides]);
    let centre = constant(code, ty, 0.5);
    Some(code.op(Op::FAdd, ty, &[from_centre, centre]))
}

fn constant(code: &mut Builder, ty: Id, value: f32) -> Id {
    code.module.splat_constant(ty, value.to_bits().into())
}
