//! The operands of instructions that start a ray, where they are constants.

use spirvana_grammar::RayFlags;

use super::prelude::*;

/// One family of instructions has the same rules as the next, under its own identifiers.
struct Rules {
    finite: &'static str,
    not_negative: &'static str,
    ordered: &'static str,
    no_nan: &'static str,
    /// One for each set of [`EXCLUSIVE_FLAGS`].
    flags: &'static [&'static str],
    time: Option<&'static str>,
}

const QUERY: Rules = Rules {
    finite: runtime!("OpRayQueryInitializeKHR-06348"),
    not_negative: runtime!("OpRayQueryInitializeKHR-06349"),
    ordered: runtime!("OpRayQueryInitializeKHR-06350"),
    no_nan: runtime!("OpRayQueryInitializeKHR-06351"),
    flags: &[
        runtime!("OpRayQueryInitializeKHR-06889"),
        runtime!("OpRayQueryInitializeKHR-06890"),
        runtime!("OpRayQueryInitializeKHR-06891"),
    ],
    time: None,
};
const TRACE: Rules = Rules {
    finite: runtime!("OpTraceRayKHR-06355"),
    not_negative: runtime!("OpTraceRayKHR-06356"),
    ordered: runtime!("OpTraceRayKHR-06357"),
    no_nan: runtime!("OpTraceRayKHR-06358"),
    flags: &[
        runtime!("OpTraceRayKHR-06552"),
        runtime!("OpTraceRayKHR-06892"),
        runtime!("OpTraceRayKHR-06893"),
    ],
    time: None,
};
const MOTION: Rules = Rules {
    finite: runtime!("OpTraceRayMotionNV-06361"),
    not_negative: runtime!("OpTraceRayMotionNV-06362"),
    ordered: runtime!("OpTraceRayMotionNV-06363"),
    no_nan: runtime!("OpTraceRayMotionNV-06364"),
    flags: &[],
    time: Some(runtime!("OpTraceRayMotionNV-06366")),
};
const HIT_OBJECT_NV: Rules = Rules {
    finite: runtime!("OpHitObjectTraceRayNV-07705"),
    not_negative: runtime!("OpHitObjectTraceRayNV-07706"),
    ordered: runtime!("OpHitObjectTraceRayNV-07707"),
    no_nan: runtime!("OpHitObjectTraceRayNV-07708"),
    flags: &[
        runtime!("OpHitObjectTraceRayNV-07712"),
        runtime!("OpHitObjectTraceRayNV-07713"),
        runtime!("OpHitObjectTraceRayNV-07714"),
    ],
    time: Some(runtime!("OpHitObjectTraceRayNV-07710")),
};
const HIT_OBJECT: Rules = Rules {
    finite: runtime!("OpHitObjectTraceRayEXT-11878"),
    not_negative: runtime!("OpHitObjectTraceRayEXT-11879"),
    ordered: runtime!("OpHitObjectTraceRayEXT-11880"),
    no_nan: runtime!("OpHitObjectTraceRayEXT-11881"),
    flags: &[
        runtime!("OpHitObjectTraceRayEXT-11883"),
        runtime!("OpHitObjectTraceRayEXT-11884"),
        runtime!("OpHitObjectTraceRayEXT-11885"),
    ],
    time: Some(runtime!("OpHitObjectTraceRayEXT-11882")),
};

/// A ray may have at most one flag of each set.
const EXCLUSIVE_FLAGS: [RayFlags; 3] = [
    RayFlags::SkipTrianglesKHR.with(RayFlags::SkipAABBsKHR),
    RayFlags::SkipTrianglesKHR
        .with(RayFlags::CullBackFacingTrianglesKHR)
        .with(RayFlags::CullFrontFacingTrianglesKHR),
    RayFlags::OpaqueKHR
        .with(RayFlags::NoOpaqueKHR)
        .with(RayFlags::CullOpaqueKHR)
        .with(RayFlags::CullNoOpaqueKHR),
];

/// Kinds of hit above this are those of triangles.
const LAST_HIT_KIND: u64 = 127;

/// The ids of a ray's operands.
struct Ray {
    flags: u32,
    origin: u32,
    start: u32,
    direction: u32,
    end: u32,
    time: Option<u32>,
}

/// Reads a [`Ray`] through a view whose operands have the usual names.
macro_rules! ray {
    ($view:ident, $args:expr $(, $time:ident)?) => {{
        let view = views::$view::read($args);
        Ray {
            flags: view.ray_flags,
            origin: view.ray_origin,
            start: view.ray_tmin,
            direction: view.ray_direction,
            end: view.ray_tmax,
            time: None$(.or(Some(view.$time)))?,
        }
    }};
}

pub fn instruction(needs: &mut Needs, inst: Instruction) {
    let args = inst.args();
    // The instructions on hit objects all start with the same operands.
    let still = || ray!(HitObjectTraceRayEXT, args);
    let moving = || ray!(HitObjectTraceRayMotionEXT, args, current_time);
    let (rules, ray) = match inst.op {
        Op::RayQueryInitializeKHR => (&QUERY, ray!(RayQueryInitializeKHR, args)),
        Op::TraceRayKHR => (&TRACE, ray!(TraceRayKHR, args)),
        Op::TraceRayMotionNV => (&MOTION, ray!(TraceRayMotionNV, args, time)),
        Op::HitObjectTraceRayNV => (&HIT_OBJECT_NV, still()),
        Op::HitObjectTraceRayMotionNV => (&HIT_OBJECT_NV, moving()),
        Op::HitObjectTraceRayEXT | Op::HitObjectTraceReorderExecuteEXT => (&HIT_OBJECT, still()),
        Op::HitObjectTraceRayMotionEXT | Op::HitObjectTraceMotionReorderExecuteEXT => {
            (&HIT_OBJECT, moving())
        }
        Op::ReportIntersectionKHR => return hit_kind(needs, inst),
        Op::HitObjectSetShaderBindingTableRecordIndexEXT => return record_index(needs, inst),
        _ => return,
    };
    geometry(needs, inst, rules, &ray);
    if let Some(known) = needs.enumerant(ray.flags) {
        flags(needs, inst, rules, known);
    }
}

fn geometry(needs: &mut Needs, inst: Instruction, rules: &Rules, ray: &Ray) {
    let module = needs.module;
    let floats = |ids: &[u32]| -> Vec<f64> {
        let lanes = ids.iter().flat_map(|&id| module.lanes(id));
        lanes.filter_map(|lane| lane.float()).collect()
    };
    let line = floats(&[ray.origin, ray.direction]);
    let range = floats(&[ray.start, ray.end]);
    if line.iter().chain(&range).any(|number| number.is_nan()) {
        needs.forbid(rules.no_nan, inst, "a ray cannot hold a NaN");
    }
    if line.iter().any(|number| number.is_infinite()) {
        needs.forbid(
            rules.finite,
            inst,
            "a ray's origin and direction must be finite",
        );
    }
    if range.iter().any(|&number| number < 0.0) {
        needs.forbid(
            rules.not_negative,
            inst,
            "a ray's Tmin and Tmax cannot be negative",
        );
    }
    if let [start, end] = range[..]
        && start > end
    {
        let problem = format_args!("a ray's Tmin, {start}, is beyond its Tmax, {end}");
        needs.forbid(rules.ordered, inst, problem);
    }
    if let (Some(vuid), &[time]) = (rules.time, floats(ray.time.as_slice()).as_slice())
        && !(0.0..=1.0).contains(&time)
    {
        needs.forbid(
            vuid,
            inst,
            format_args!("a ray's time, {time}, is not between 0 and 1"),
        );
    }
}

fn flags(needs: &mut Needs, inst: Instruction, rules: &Rules, flags: RayFlags) {
    for (vuid, exclusive) in rules.flags.iter().zip(EXCLUSIVE_FLAGS) {
        let present = RayFlags(flags.0 & exclusive.0);
        if present.0.count_ones() > 1 {
            needs.forbid(
                vuid,
                inst,
                format_args!("the ray flags {present} exclude each other"),
            );
        }
    }
    if flags.contains(RayFlags::ForceOpacityMicromap2StateKHR)
        && !needs
            .module
            .declares(Capability::RayTracingOpacityMicromapKHR)
    {
        let problem = "ForceOpacityMicromap2StateKHR needs RayTracingOpacityMicromapKHR";
        needs.forbid(
            runtime!("RayTracingOpacityMicromapKHR-11542"),
            inst,
            problem,
        );
    }
}

fn hit_kind(needs: &mut Needs, inst: Instruction) {
    let kind = views::ReportIntersectionKHR::read(inst.args()).hit_kind;
    if let Some(kind) = needs
        .module
        .constant(kind)
        .filter(|&kind| kind > LAST_HIT_KIND)
    {
        let problem = format_args!("the hit kind {kind} is above {LAST_HIT_KIND}");
        needs.forbid(runtime!("OpReportIntersectionKHR-06998"), inst, problem);
    }
}

fn record_index(needs: &mut Needs, inst: Instruction) {
    let view = views::HitObjectSetShaderBindingTableRecordIndexEXT::read(inst.args());
    if let Some(index) = needs.module.constant(view.sbt_record_index) {
        let vuid = runtime!("maxShaderBindingTableRecordIndex-11888");
        needs.limit(
            vuid,
            inst,
            "this record",
            "maxShaderBindingTableRecordIndex",
            index,
        );
    }
}
