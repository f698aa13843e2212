//! Filtering the texels of a texture, after Vulkan's "Image Operations".

use super::texture::{Color, Texture};

/// How to sample.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sampler {
    pub filter: Filter,
    pub wrap: Wrap,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Filter {
    #[default]
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Wrap {
    #[default]
    Repeat,
    Mirror,
    Clamp,
    /// Outside the image, every channel is zero.
    Border,
}

/// Where to sample.
#[derive(Clone, Copy, Default)]
pub(crate) struct Footprint {
    /// How many axes are filtered. The next one, if any, selects the layer.
    pub axes: usize,
    /// From 0 to 1 across the image on the axes that are filtered.
    pub position: [f64; 3],
    pub layer: i32,
    /// In texels.
    pub offset: [i32; 3],
    /// If there is one, a texel counts as 1 where this is at most its red, and otherwise as 0.
    pub reference: Option<f64>,
}

impl Footprint {
    /// Turns a direction into a position on a face. The faces of a cube are six layers.
    pub fn on_cube(direction: [f64; 3], cube: i32) -> Self {
        const FACES: i32 = 6;

        let [x, y, z] = direction;
        let is_z_major = z.abs() >= x.abs() && z.abs() >= y.abs();
        let (axis, across, down) = if is_z_major {
            (2, x * z.signum(), -y)
        } else if y.abs() >= x.abs() {
            (1, x, z * y.signum())
        } else {
            (0, -z * x.signum(), -y)
        };
        let major = direction[axis];
        let face = 2 * axis as i32 + i32::from(major < 0.0);
        let on_face = |distance: f64| 0.5 * distance / major.abs() + 0.5;
        Self {
            axes: 2,
            position: [on_face(across), on_face(down), 0.0],
            layer: cube.saturating_mul(FACES).saturating_add(face),
            ..Self::default()
        }
    }
}

impl Sampler {
    /// The filtered color of `texture` at `footprint`.
    pub fn sample(self, texture: &Texture, footprint: Footprint) -> Color {
        if self.filter == Filter::Nearest || texture.holds_integers {
            let (nearest, _) = lower_texel(texture, footprint, 0.0);
            return self.texel(texture, footprint, nearest);
        }
        let (lower, fractions) = lower_texel(texture, footprint, 0.5);
        let mut sum = [0.0; 4];
        // Each bit of `corner` says whether to step along one axis.
        for corner in 0..1 << footprint.axes {
            let mut coordinate = lower;
            let mut weight = 1.0;
            for axis in 0..footprint.axes {
                let steps = corner >> axis & 1;
                coordinate[axis] += steps;
                weight *= if steps == 1 {
                    fractions[axis]
                } else {
                    1.0 - fractions[axis]
                };
            }
            let color = self.texel(texture, footprint, coordinate);
            for (total, channel) in sum.iter_mut().zip(color) {
                *total += weight * channel;
            }
        }
        sum
    }

    /// One `channel` of the four texels that linear filtering would blend.
    pub fn gather(self, texture: &Texture, footprint: Footprint, channel: usize) -> Color {
        const STEPS: [[i64; 2]; 4] = [[0, 1], [1, 1], [1, 0], [0, 0]];

        let ([x, y, z], _) = lower_texel(texture, footprint, 0.5);
        STEPS.map(|[right, down]| self.texel(texture, footprint, [x + right, y + down, z])[channel])
    }

    /// The texel at `coordinate`, wrapped into the image and compared with the reference.
    fn texel(self, texture: &Texture, footprint: Footprint, coordinate: [i64; 3]) -> Color {
        let mut wrapped = [0; 3];
        for axis in 0..footprint.axes {
            wrapped[axis] = self.wrap.apply(coordinate[axis], texture.size[axis].into());
        }
        if let Some(layer) = wrapped.get_mut(footprint.axes) {
            *layer = footprint
                .layer
                .clamp(0, texture.size[footprint.axes] as i32 - 1);
        }
        let color = texture.get(wrapped).unwrap_or([0.0; 4]);
        match footprint.reference {
            Some(reference) => [f64::from(u8::from(reference <= color[0])); 4],
            None => color,
        }
    }
}

/// The texel in which the position lies once it is moved back by `shift`, and how far into it.
fn lower_texel(texture: &Texture, footprint: Footprint, shift: f64) -> ([i64; 3], [f64; 3]) {
    let mut coordinate = [0; 3];
    let mut fractions = [0.0; 3];
    for axis in 0..footprint.axes {
        let in_texels = footprint.position[axis] * f64::from(texture.size[axis]) - shift;
        coordinate[axis] = i64::from(in_texels.floor() as i32) + i64::from(footprint.offset[axis]);
        fractions[axis] = in_texels - in_texels.floor();
    }
    (coordinate, fractions)
}

impl Wrap {
    /// Where `index` leads on an axis of `size` texels. The border is at -1.
    fn apply(self, index: i64, size: i64) -> i32 {
        let wrapped = match self {
            Self::Repeat => index.rem_euclid(size),
            Self::Mirror => {
                let in_period = index.rem_euclid(2 * size);
                in_period.min(2 * size - 1 - in_period)
            }
            Self::Clamp => index.clamp(0, size - 1),
            Self::Border if (0..size).contains(&index) => index,
            Self::Border => -1,
        };
        wrapped as i32
    }
}
