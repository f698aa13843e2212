//! Images without texture data: what is read is a seeded, smooth function of the image, the coordinate and the operands.

use std::hash::Hash;

use spirvana_eval::{Lane, Scalar};
use spirvana_grammar::{ImageOperands, OperandKind};
use spirvana_ir::prelude::*;

use crate::cell::{Cell, Fault, Pointer, Region, Result};
use crate::compute::Values;
use crate::inputs::Inputs;
use crate::machine::{Invocation, Machine};
use crate::random::Random;
use crate::trace::{Place, Texel};

/// The image operands that choose what is read. The others are hints, or concern the memory model.
const SELECTING: ImageOperands = ImageOperands(0xff).with(ImageOperands::Offsets);

impl Machine<'_, '_> {
    pub fn image(&mut self, invocation: &mut Invocation, id: Id) -> Result {
        let (program, module) = (self.program, self.program.module);
        let (op, values) = (module.op(id), invocation.values(program));
        let optional = optional_operands(module, id);
        let sample = optional
            .iter()
            .find(|entry| entry.0 == ImageOperands::Sample)
            .map(|entry| entry.1);
        match op {
            Op::ImageTexelPointer => {
                let texel = texel(values, id, Some(module.arg(id, TexelPointer::SAMPLE)))?;
                self.result.push(Cell::Pointer(Pointer::new(
                    Region::PHYSICAL,
                    self.texel_pointers.len() as u64,
                )));
                self.texel_pointers.push(texel);
            }
            Op::ImageWrite if invocation.is_helper => {}
            Op::ImageWrite => {
                let (texel, written) = (texel(values, id, sample)?, module.arg(id, 2));
                let scalar = values.shape(module.ty(written))?.scalar();
                for (component, &cell) in (0..).zip(values.get(written)) {
                    self.trace
                        .observe(Place::Texel(texel, component), scalar, cell, id);
                }
            }
            Op::ImageRead => {
                let (texel, shape) = (texel(values, id, sample)?, values.shape(module.ty(id))?);
                for component in 0..shape.lanes() as u8 {
                    let bits = self.trace.value(
                        self.inputs,
                        Place::Texel(texel, component),
                        shape.scalar(),
                    );
                    self.result.push(Cell::new(bits, id));
                }
            }
            _ => self.sample(values, id, &optional)?,
        }
        Ok(())
    }

    /// Sampling, fetching, gathering and querying.
    fn sample(&mut self, values: Values, id: Id, optional: &[(ImageOperands, Id)]) -> Result {
        let (program, module) = (self.program, self.program.module);
        let op = module.op(id);
        let fixed = module.args(id).map_while(|arg| {
            if let Arg::Id(operand) = arg {
                Some(operand)
            } else {
                None
            }
        });
        let roles = fixed
            .map(|operand| (ImageOperands::None, operand))
            .chain(optional.iter().copied());
        let (mut identity, mut phase, mut undefined) =
            (Random::of((self.inputs.seed, op as u32)).bits(), 0.0, None);
        let (mut previous, mut nth) = (ImageOperands::None, 0u32);
        for (role, operand) in roles {
            let scalar = program.types[module.ty(operand)]
                .shape
                .map(|shape| shape.scalar());
            for &cell in values.get(operand) {
                (previous, nth) = (role, if role == previous { nth + 1 } else { 0 });
                match (cell, scalar) {
                    (Cell::Pointer(at), _) => {
                        identity = Random::of((identity, program.region(at), at.address)).bits()
                    }
                    (Cell::Bits(bits), Some(scalar)) => {
                        // Linear, so that an offset of zero is the same as none.
                        let lane = Lane { scalar, bits };
                        let weight = 0.5 + Random::of((role.0, nth)).fraction();
                        phase += weight * lane.float().unwrap_or(lane.signed() as f64);
                    }
                    _ => undefined = Some(cell),
                }
            }
        }
        let is_size = matches!(
            op,
            Op::ImageQuerySize
                | Op::ImageQuerySizeLod
                | Op::ImageQueryLevels
                | Op::ImageQuerySamples
        );
        for (component, leaf) in program
            .types
            .flattened(module.ty(id))?
            .into_iter()
            .enumerate()
        {
            let key = (identity, component);
            self.result.push(match undefined {
                Some(cell) => cell,
                None if !phase.is_finite() => Cell::Undefined(id),
                None if is_size => Cell::Bits(2 << Random::of((key, phase.to_bits())).below(5)),
                None => Cell::Bits(wave(self.inputs, key, phase, leaf.scalar())),
            });
        }
        Ok(())
    }
}

/// What a storage image holds at the start.
pub(crate) fn initial_texel(inputs: &Inputs, texel: Texel, component: u8, scalar: Scalar) -> u64 {
    let phase = texel
        .coordinate
        .iter()
        .zip([0.7, 1.1, 1.3])
        .map(|(&position, weight)| f64::from(position) * weight)
        .sum();
    wave(
        inputs,
        (
            inputs.seed,
            Texel {
                coordinate: [0; 3],
                ..texel
            },
            u32::from(component),
        ),
        phase,
        scalar,
    )
}

/// A float between 0 and 1 that follows `phase` smoothly, or an integer that follows it in steps.
fn wave(inputs: &Inputs, key: impl Hash, phase: f64, scalar: Scalar) -> u64 {
    let mut random = Random::of(key);
    match scalar {
        Scalar::Float(format) => {
            format.encode(0.5 + 0.49 * libm::sin(phase + 7.0 * random.fraction()))
        }
        _ => inputs.number(
            scalar,
            Random::of((random.bits(), (phase * 4.0) as i64 as u64)),
        ),
    }
}

/// The texel that the first two operands of `id` name.
fn texel(values: Values, id: Id, sample: Option<Id>) -> Result<Texel> {
    let module = values.program.module;
    let (image, position) = (
        values.first(module.arg(id, 0)).pointer()?,
        module.arg(id, 1),
    );
    let Region::Descriptor(_) = values.program.region(image) else {
        return Err(Fault::unsupported("an image that is not a descriptor"));
    };
    let (scalar, mut coordinate) = (values.shape(module.ty(position))?.scalar(), [0; 3]);
    for (coordinate, cell) in coordinate.iter_mut().zip(values.get(position)) {
        *coordinate = Lane {
            scalar,
            bits: cell.required("the coordinate")?,
        }
        .signed() as i32;
    }
    let sample = sample.map_or(Ok(0), |sample| values.first(sample).required("the sample"))? as u32;
    Ok(Texel {
        image: values.program.region(image),
        element: image.address as u32,
        coordinate,
        sample,
    })
}

/// The ids after the mask of image operands that choose what is read, each with its bit.
fn optional_operands(module: &Module, id: Id) -> Vec<(ImageOperands, Id)> {
    let Some(start) = module
        .args(id)
        .position(|arg| matches!(arg, Arg::Literal(_)))
    else {
        return Vec::new();
    };
    let bits = OperandKind::ImageOperands
        .bits(module.words(id)[start])
        .flatten();
    let roles = bits.flat_map(|bit| {
        bit.parameters()
            .iter()
            .map(move |_| ImageOperands(bit.value))
    });
    let roles = roles.map(|role| {
        if role == ImageOperands::ConstOffset {
            ImageOperands::Offset
        } else {
            role
        }
    });
    roles
        .zip(module.operands(id).after(start + 1).iter())
        .filter(|entry| entry.0.intersects(SELECTING))
        .collect()
}
