//! Image instructions.
//!
//! What is read from an image that was not given is a seeded, smooth function of the image, the
//! coordinate and the other operands.

use spirvana_eval::{Lane, Scalar};
use spirvana_grammar::{Dim, ImageOperands, views as operands};
use spirvana_ir::prelude::*;

use super::invocation::Invocation;
use super::state::Machine;
use crate::data::cell::{Cell, Pointer, Space};
use crate::data::fault::{Fault, Result};
use crate::data::place::{Place, Region, Resource, Texel};
use crate::data::seed;
use crate::program::code::{Step, image_operands};
use crate::program::tables::Values;
use crate::program::types::Role;
use crate::world::sampling::Footprint;
use crate::world::texture::{self, Color, Texture};

/// The image operands that are hints, or concern the memory model. They choose nothing.
const HINTS: ImageOperands =
    ImageOperands::MakeTexelAvailable.with(ImageOperands::MakeTexelVisible);

/// An image instruction with its operands.
struct Request<'a> {
    id: Id,
    op: Op,
    values: Values<'a>,
    operands: Vec<(ImageOperands, Id)>,
    /// The image, and then the sampler if there is one.
    handles: Vec<Resource>,
    /// For an implicit level of detail, how the coordinate changes across its quad and then down.
    gradients: &'a [f64],
}

impl Machine<'_> {
    pub(super) fn image(
        &mut self,
        invocation: &Invocation,
        step: Step,
        gradients: &[f64],
    ) -> Result {
        let id = step.id;
        let mut request = Request {
            id,
            op: self.module.op(id),
            values: invocation.values(self.tables),
            operands: image_operands(self.module, id),
            handles: Vec::new(),
            gradients,
        };
        request.operands.retain(|(role, _)| !role.intersects(HINTS));
        for &(_, operand) in &request.operands {
            if self.tables.scalar(operand).is_err() || self.module.storage_class(operand).is_some()
            {
                self.find_handles(invocation, step, operand, &mut request.handles)?;
            }
        }

        match request.op {
            Op::ImageTexelPointer => {
                let texel = request.texel(Some(self.module.arg(id, TexelPointer::SAMPLE)))?;
                let number = self.texel_pointers.len() as u64;
                self.result
                    .push(Cell::Pointer(Pointer::new(Space::PHYSICAL, number)));
                self.texel_pointers.push(texel);
            }
            Op::ImageWrite if invocation.is_helper => {}
            Op::ImageWrite => {
                let texel = request.texel(request.optional(ImageOperands::Sample))?;
                let written = self.module.arg(id, operands::ImageWrite::TEXEL);
                let scalar = self.tables.scalar(written)?;
                let texture = self.inputs.textures.get(&texel.image);
                // A write outside an image has no effect.
                if texture.is_none_or(|texture| texture.get(texel.coordinate).is_some()) {
                    for (component, &cell) in (0..).zip(request.values.get(written)) {
                        self.trace
                            .observe(Place::Texel { texel, component }, scalar, cell, id);
                    }
                }
            }
            Op::ImageRead => {
                let texel = request.texel(request.optional(ImageOperands::Sample))?;
                let scalar = self.tables.scalar(id)?;
                for component in 0..self.tables.homes[id].cells as u8 {
                    let bits =
                        self.trace
                            .value(self.inputs, Place::Texel { texel, component }, scalar);
                    self.result.push(Cell::new(bits, id));
                }
            }
            _ => self.sample(&request)?,
        }
        Ok(())
    }

    /// The gradients that the sample `id` has at one `corner` of a whole `quad`, as derivatives of
    /// its coordinate would give them. An undefined one is NaN.
    pub(super) fn gradients(
        &self,
        quad: &[&mut Invocation],
        corner: usize,
        id: Id,
    ) -> Result<Vec<f64>> {
        let coordinate = self
            .module
            .arg(id, operands::ImageSampleImplicitLod::COORDINATE);
        let axes = axes(image_type(self.module, id)?.dim);
        let mut gradients = Vec::new();
        for direction in [1, 2] {
            let end = |corner: usize| quad[corner].values(self.tables).value(coordinate);
            let ends = [end(corner | direction)?, end(corner & !direction)?];
            let slope = self.tables.modes.evaluate(Op::FSub, ends[0].shape(), &ends);
            let slope = slope.map_err(|_| Fault::unsupported("this coordinate"))?;
            let numbers = slope.lanes().take(axes).map(|lane| lane?.float());
            gradients.extend(numbers.map(|number| number.unwrap_or(f64::NAN)));
        }
        Ok(gradients)
    }

    /// Appends the descriptors among the cells of `operand` to `handles`, and notes their use.
    fn find_handles(
        &mut self,
        invocation: &Invocation,
        step: Step,
        operand: Id,
        handles: &mut Vec<Resource>,
    ) -> Result {
        let leaves = self.tables.types.flattened(self.module.ty(operand))?;
        for (leaf, &cell) in leaves
            .iter()
            .zip(invocation.values(self.tables).get(operand))
        {
            if leaf.role == Role::Number {
                continue;
            }
            let number = cell.required("the image or sampler")?;
            handles.push(match cell {
                Cell::Pointer(pointer) => {
                    let resource = Resource {
                        region: self.tables.space(pointer).region,
                        element: number,
                    };
                    if !matches!(resource.region, Region::Descriptor(_)) {
                        return Err(Fault::unsupported("an image that is not a descriptor"));
                    }
                    self.use_descriptor(invocation, step, resource, pointer);
                    resource
                }
                // A kernel's handle is the number of its argument.
                _ => Resource {
                    region: Region::Argument(number as u32),
                    element: 0,
                },
            });
        }
        Ok(())
    }

    /// Sampling, fetching, gathering and querying.
    fn sample(&mut self, request: &Request) -> Result {
        let id = request.id;
        let mut cells = request
            .operands
            .iter()
            .flat_map(|&(_, operand)| request.values.get(operand));
        if let Some(&undefined) = cells.find(|cell| cell.bits().is_none()) {
            self.result
                .resize(self.tables.homes[id].cells as usize, undefined);
            return Ok(());
        }
        let given = request
            .handles
            .first()
            .and_then(|image| self.inputs.textures.get(image));
        let Some(texture) = given else {
            return self.make_up_sample(request);
        };
        let color = self.sample_texture(request, texture)?;
        let scalar = self.tables.scalar(id)?;
        for lane in 0..self.tables.homes[id].cells as usize {
            self.result.push(Cell::new(
                color.map(|color| texture::encode(color[lane], scalar)),
                id,
            ));
        }
        Ok(())
    }

    fn make_up_sample(&mut self, request: &Request) -> Result {
        let id = request.id;
        let (op, terms) = request.explicit_form();
        let has_gradients = op != request.op || request.optional(ImageOperands::Grad).is_some();
        let identity = seed::digest((op as u32, has_gradients, &request.handles));
        // The phase is linear in the operands, so that an offset of zero is the same as none.
        let mut phase = 0.0;
        for run in terms.chunk_by(|left, right| left.0 == right.0) {
            for (&(role, number), position) in run.iter().zip(0u32..) {
                phase += number * (0.5 + seed::stream((role.0, position)).f64());
            }
        }

        let is_size = request.op.is_image_query() && request.op != Op::ImageQueryLod;
        for (component, leaf) in self
            .tables
            .types
            .flattened(self.module.ty(id))?
            .iter()
            .enumerate()
        {
            let key = (identity, component);
            self.result.push(if !phase.is_finite() {
                Cell::Undefined(id)
            } else if is_size {
                // A power of two from 2 to 32.
                Cell::Bits(2 << self.inputs.stream((key, phase.to_bits())).u8(..5))
            } else {
                Cell::Bits(self.inputs.wave(key, phase, leaf.scalar))
            });
        }
        Ok(())
    }

    /// What `request` gives on a `texture` that has one level. `None` if that is undefined.
    fn sample_texture(&self, request: &Request, texture: &Texture) -> Result<Option<Color>> {
        let image = image_type(self.module, request.id)?;
        let sampler = request
            .handles
            .last()
            .and_then(|handle| self.inputs.samplers.get(handle));
        let sampler = sampler.copied().unwrap_or_default();
        Ok(Some(match request.op {
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let [width, height, depth] = texture.size.map(f64::from);
                let faces = if image.dim == Dim::Cube { 6.0 } else { 1.0 };
                [width, height, depth / faces, 0.0]
            }
            Op::ImageQueryLevels | Op::ImageQuerySamples => [1.0; 4],
            Op::ImageQueryLod => [0.0; 4],
            Op::ImageFetch => {
                let mut coordinate = request.texel(None)?.coordinate;
                for (position, offset) in coordinate.iter_mut().zip(request.offset()) {
                    *position = position.wrapping_add(offset);
                }
                return Ok(texture
                    .get(coordinate)
                    .or(self.inputs.is_robust.then_some([0.0; 4])));
            }
            _ if request.optional(ImageOperands::Offsets).is_some() => {
                return Err(Fault::unsupported("four offsets on a given image"));
            }
            Op::ImageGather => {
                let channel = request
                    .values
                    .operand(request.id, operands::ImageGather::COMPONENT);
                let channel = channel.required("the component")?.min(3) as usize;
                sampler.gather(texture, request.footprint(image), channel)
            }
            Op::ImageDrefGather => sampler.gather(texture, request.footprint(image), 0),
            op if op.is_implicit_lod_sample() || op.is_explicit_lod_sample() => {
                sampler.sample(texture, request.footprint(image))
            }
            op => return Err(Fault::unsupported(format!("{op} on a given image"))),
        }))
    }
}

impl Request<'_> {
    fn optional(&self, wanted: ImageOperands) -> Option<Id> {
        let &(_, operand) = self.operands.iter().find(|(role, _)| *role == wanted)?;
        Some(operand)
    }

    /// The numbers in `operand`, without its handles and undefined cells.
    fn numbers(&self, operand: Id) -> impl Iterator<Item = f64> {
        let tables = self.values.tables;
        let element = tables.module.without_arrays(tables.module.ty(operand));
        let scalar = tables.types[element].scalar;
        self.values.get(operand).iter().filter_map(move |cell| {
            let lane = Lane {
                scalar: scalar?,
                bits: cell.bits()?,
            };
            Some(lane.float().unwrap_or(lane.signed() as f64))
        })
    }

    fn operand(&self, position: usize) -> Id {
        self.values.tables.module.arg(self.id, position)
    }

    /// Its opcode and its numbers, each with its role. An implicit level of detail is spelled with
    /// gradients, since that means the same.
    fn explicit_form(&self) -> (Op, Vec<(ImageOperands, f64)>) {
        let op = match self.op {
            Op::ImageSampleImplicitLod => Op::ImageSampleExplicitLod,
            Op::ImageSampleDrefImplicitLod => Op::ImageSampleDrefExplicitLod,
            op => op,
        };
        let mut terms = Vec::new();
        for &(role, operand) in &self.operands {
            terms.extend(self.numbers(operand).map(|number| (role, number)));
        }
        if op != self.op {
            // A bias scales the gradients.
            let is_bias = |&mut (role, _): &mut (ImageOperands, f64)| role == ImageOperands::Bias;
            let bias: f64 = terms.extract_if(.., is_bias).map(|(_, bias)| bias).sum();
            let scaled = self
                .gradients
                .iter()
                .map(|gradient| gradient * libm::exp2(bias));
            terms.extend(scaled.map(|gradient| (ImageOperands::Grad, gradient)));
            terms.sort_by_key(|&(role, _)| role);
        }
        (op, terms)
    }

    fn offset(&self) -> [i32; 3] {
        let mut offset = [0; 3];
        let given = self.optional(ImageOperands::Offset).into_iter();
        for (axis, number) in offset
            .iter_mut()
            .zip(given.flat_map(|operand| self.numbers(operand)))
        {
            *axis = number as i32;
        }
        offset
    }

    /// The texel that the image and the integer coordinate name.
    fn texel(&self, sample: Option<Id>) -> Result<Texel> {
        let position = self.operand(operands::ImageRead::COORDINATE);
        let scalar: Scalar = self.values.tables.scalar(position)?;
        let mut coordinate = [0; 3];
        for (axis, cell) in coordinate.iter_mut().zip(self.values.get(position)) {
            let bits = cell.required("the coordinate")?;
            *axis = Lane { scalar, bits }.signed() as i32;
        }
        let sample = match sample {
            Some(sample) => self.values.first(sample).required("the sample")? as u32,
            None => 0,
        };
        Ok(Texel {
            image: *self
                .handles
                .first()
                .ok_or_else(|| Fault::unsupported(self.op))?,
            coordinate,
            sample,
        })
    }

    /// Where a sampling or gathering instruction reads.
    fn footprint(&self, image: ImageType) -> Footprint {
        use operands::ImageSampleDrefImplicitLod as Sample;

        let is_projected = matches!(
            self.op,
            Op::ImageSampleProjImplicitLod
                | Op::ImageSampleProjExplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSampleProjDrefExplicitLod
        );
        let compares = matches!(
            self.op,
            Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleDrefExplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSampleProjDrefExplicitLod
                | Op::ImageDrefGather
        );
        let axes = axes(image.dim);
        let mut coordinate: Vec<f64> = self.numbers(self.operand(Sample::COORDINATE)).collect();
        coordinate.resize(4, 0.0);
        // The number after the position is the divisor of a projection, or else the layer.
        let divisor = if is_projected { coordinate[axes] } else { 1.0 };
        let layer = if image.arrayed != 0 {
            coordinate[axes].round_ties_even() as i32
        } else {
            0
        };
        let position = [0, 1, 2].map(|axis| coordinate[axis] / divisor);

        let mut footprint = match image.dim {
            Dim::Cube => Footprint::on_cube(position, layer),
            _ => Footprint {
                axes,
                position,
                layer,
                offset: self.offset(),
                reference: None,
            },
        };
        if compares {
            let reference = self.numbers(self.operand(Sample::D_REF)).next();
            footprint.reference = reference.map(|depth| depth / divisor);
        }
        footprint
    }
}

/// The type of the image that the instruction `id` reads.
fn image_type(module: &Module, id: Id) -> Result<ImageType> {
    let mut ty = module.ty(module.arg(id, operands::ImageRead::IMAGE));
    if let Type::SampledImage { image } = module.type_info(ty) {
        ty = image;
    }
    ImageType::of(module, ty).ok_or_else(|| Fault::unsupported(module.op(id)))
}

/// How many numbers give a position in an image of this kind.
fn axes(dim: Dim) -> usize {
    match dim {
        Dim::Dim1D | Dim::Buffer => 1,
        Dim::Dim3D | Dim::Cube => 3,
        _ => 2,
    }
}
