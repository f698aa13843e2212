//! The outputs that transform feedback captures, and where they lie in its buffers.

use std::fmt;

use spirvana_interface::PackedSizes;

use super::rules::*;
use crate::memory::Variable;
use crate::module::Decorated;
use crate::prelude::*;

/// An output, or a member of one, with the decorations that it has or inherits.
#[derive(Clone, Copy)]
struct Output<'a> {
    variable: Variable<'a>,
    member: Option<u32>,
    ty: Type<'a>,
    /// It is captured only if it has one. A member does not inherit it.
    offset: Option<u32>,
    buffer: Option<u32>,
    stride: Option<u32>,
    stream: Option<u32>,
}

impl fmt::Display for Output<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.member {
            Some(member) => write!(f, "member {member} of {}", self.variable),
            None => self.variable.fmt(f),
        }
    }
}

impl Output<'_> {
    fn read(&mut self, decorations: &[Decorated]) {
        for decorated in decorations {
            let field = match decorated.kind {
                Decoration::Offset => &mut self.offset,
                Decoration::XfbBuffer => &mut self.buffer,
                Decoration::XfbStride => &mut self.stride,
                Decoration::Stream => &mut self.stream,
                _ => continue,
            };
            *field = Some(decorated.value());
        }
    }

    /// Where its bytes end, if it is captured and specialization cannot change that.
    fn end(&self, m: &Module, sizes: &mut PackedSizes) -> Option<u64> {
        let offset = self
            .offset
            .filter(|_| !self.ty.contains(Contains::UNSIZED_ARRAY))?;
        Some(u64::from(offset) + sizes.size(m, self.ty.id))
    }
}

pub(super) fn check(m: &Module, entry: &EntryPoint, listed: &[Variable], sizes: &mut PackedSizes) {
    // These stages have no transform feedback. An Offset there lays out the memory of a task.
    if (Models::TASK_NV | Models::MESH_NV).contains(entry.model) {
        return;
    }
    let mut buffered = Vec::new();
    for &variable in listed {
        let may_be_captured = variable.storage == StorageClass::Output
            && (m.has(Capability::TransformFeedback)
                || variable.data.contains(Contains::LAYOUT)
                || variable.has(Decoration::Offset));
        if !may_be_captured {
            continue;
        }
        let outputs = outputs(m, variable);
        for output in &outputs {
            m.report(variable.inst, check_captured(m, output));
        }
        let members = &outputs[1..];
        m.report(variable.inst, check_one_buffer(members));
        m.warn(variable.inst, || check_wide_block(m, members, sizes));
        buffered.extend(outputs.into_iter().filter(|output| output.buffer.is_some()));
    }

    buffered.sort_by_key(|output| (output.buffer, output.offset));
    for buffer in buffered.chunk_by(|a, b| a.buffer == b.buffer) {
        let inst = buffer[0].variable.inst;
        m.report(inst, check_strides(buffer));
        m.report(inst, check_overlap(m, buffer, sizes));
        // glslang gives a buffer to every output, whatever its stream.
        m.warn(inst, || check_streams(buffer));
    }
}

/// The variable as a whole, and then each of its members. Of an array of blocks, whose elements go
/// to consecutive buffers, these are the members of the first.
fn outputs<'a>(m: &Module, variable: Variable<'a>) -> Vec<Output<'a>> {
    let mut whole = Output {
        variable,
        member: None,
        ty: variable.data,
        offset: None,
        buffer: None,
        stride: None,
        stream: None,
    };
    whole.read(m.decorations(variable.id));
    let mut outputs = vec![whole];
    for (index, ty, decorations) in variable.data.without_arrays().decorated_members() {
        let mut member = Output {
            member: Some(index),
            ty,
            offset: None,
            ..whole
        };
        member.read(decorations);
        outputs.push(member);
    }
    outputs
}

fn check_captured(m: &Module, output: &Output) -> Check {
    let Some(offset) = output.offset else {
        return Ok(());
    };
    let ty = output.ty;
    ensure!(
        output.buffer.is_some() && output.stride.is_some(),
        FEEDBACK_BUFFER.vuid("Offset-04716"),
        "{output} has an Offset, so it needs XfbBuffer and XfbStride"
    );
    let (alignment, vuid) = if ty.contains(Contains::WIDE) {
        (8, "Offset-04687")
    } else if ty.contains(Contains::NARROW) {
        (1, "")
    } else {
        (4, "Offset-04691")
    };
    ensure!(
        offset.is_multiple_of(alignment),
        FEEDBACK_LAYOUT.vuid(vuid),
        "the Offset of {output} must be a multiple of {alignment}, found {offset}"
    );
    // GLSL's extensions for 16-bit numbers let them be captured.
    m.warn(output.variable.inst, || {
        ensure!(
            !ty.contains(Contains::NARROW),
            FEEDBACK_LAYOUT.vuid("Offset-04692").about(ty.id),
            "{output} has an Offset, so it can hold only 32- and 64-bit numbers"
        );
        Ok(())
    });
    Ok(())
}

fn check_one_buffer(members: &[Output]) -> Check {
    match disagreement(members, |member| member.buffer) {
        Some((first, second)) => fail!(
            FEEDBACK_BUFFER.vuid("XfbBuffer-04697"),
            "{first} and {second} are in one block, so they need the same XfbBuffer"
        ),
        None => Ok(()),
    }
}

/// A block with a captured 64-bit number starts and ends at multiples of 8. GLSL pads it silently.
fn check_wide_block(m: &Module, members: &[Output], sizes: &mut PackedSizes) -> Check {
    let captured = || members.iter().filter(|member| member.offset.is_some());
    let wide = captured().find(|member| member.ty.contains(Contains::WIDE));
    let start = captured().find_map(|member| member.offset);
    let (Some(wide), Some(start)) = (wide, start) else {
        return Ok(());
    };
    ensure!(
        start.is_multiple_of(8),
        FEEDBACK_LAYOUT.vuid("Offset-04690"),
        "{wide} has 64-bit numbers, so the first Offset in its block must be a multiple of 8, \
         found {start}"
    );
    let end = captured().filter_map(|member| member.end(m, sizes)).max();
    if let Some(end) = end {
        ensure!(
            end.is_multiple_of(8),
            FEEDBACK_LAYOUT.vuid("Offset-04689"),
            "{wide} has 64-bit numbers, so its block must end at a multiple of 8 bytes, found {end}"
        );
    }
    Ok(())
}

fn check_strides(buffer: &[Output]) -> Check {
    match disagreement(buffer, |output| output.stride) {
        Some((first, second)) => fail!(
            FEEDBACK_BUFFER
                .vuid("XfbBuffer-04693")
                .at(second.variable.inst),
            "{first} and {second} have the same XfbBuffer, so they need the same XfbStride"
        ),
        None => Ok(()),
    }
}

fn check_streams(buffer: &[Output]) -> Check {
    // A block without a Stream may leave it to its members.
    let stream = |output: &Output| match output.member {
        None if output.ty.without_arrays().is_struct() => output.stream,
        _ => output.stream.or(Some(0)),
    };
    match disagreement(buffer, stream) {
        Some((first, second)) => fail!(
            FEEDBACK_BUFFER
                .vuid("Stream-04694")
                .at(second.variable.inst),
            "{first} and {second} have the same XfbBuffer, so they need the same Stream"
        ),
        None => Ok(()),
    }
}

/// Two of `outputs` that both have a `value`, but not the same.
fn disagreement<'a>(
    outputs: &[Output<'a>],
    value: impl Fn(&Output) -> Option<u32>,
) -> Option<(Output<'a>, Output<'a>)> {
    let mut stating = outputs.iter().filter(|output| value(output).is_some());
    let first = stating.next()?;
    let second = stating.find(|other| value(other) != value(first))?;
    Some((*first, *second))
}

/// Checks the outputs of one buffer, which are in the order of their offsets.
fn check_overlap(m: &Module, buffer: &[Output], sizes: &mut PackedSizes) -> Check {
    // Where a block has an Offset and its members have too, those say what is captured.
    let is_superseded = |output: &Output| {
        output.member.is_none()
            && output.ty.without_arrays().is_struct()
            && output.ty.contains(Contains::LAYOUT)
    };
    let mut previous: Option<(&Output, u64)> = None;
    for output in buffer.iter().filter(|output| !is_superseded(output)) {
        if let (Some((earlier, end)), Some(offset)) = (previous, output.offset) {
            ensure!(
                u64::from(offset) >= end,
                FEEDBACK_LAYOUT
                    .vuid("XfbBuffer-04696")
                    .at(output.variable.inst),
                "the Offset of {output} must be at least {end}, to clear {earlier}, found {offset}"
            );
        }
        previous = output.end(m, sizes).map(|end| (output, end));
    }
    Ok(())
}
