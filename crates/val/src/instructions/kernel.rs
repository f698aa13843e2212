//! What only kernels have: pipes, asynchronous copies and device-side enqueue.

use spirvana_grammar::AccessQualifier;

use super::prelude::*;

const PIPE: Spec = Declared(Op::TypePipe);
const READ_PIPE: Spec = Checked(|site, place| pipe(site, place, &[AccessQualifier::ReadOnly]));
const WRITE_PIPE: Spec = Checked(|site, place| pipe(site, place, &[AccessQualifier::WriteOnly]));
const ONE_WAY_PIPE: Spec = Checked(|site, place| {
    pipe(
        site,
        place,
        &[AccessQualifier::ReadOnly, AccessQualifier::WriteOnly],
    )
});
const PIPE_STORAGE: Spec = Declared(Op::TypePipeStorage);
const RESERVATION: Spec = Declared(Op::TypeReserveId);
const PACKET: Spec = Pointer(&[StorageClass::Generic], &ANY);
const EVENT: Spec = Declared(Op::TypeEvent);
const COPIED: Spec = Pointer(
    &[StorageClass::Workgroup, StorageClass::CrossWorkgroup],
    &NUMBERS.any_encoding(),
);
const DEVICE_EVENT: Spec = Declared(Op::TypeDeviceEvent);
const QUEUE: Spec = Declared(Op::TypeQueue);
const INVOKE: Spec = Defined(
    |m, def| def.op == Op::Function && m.result_type(def).is_void(),
    "a void function",
);
const RANGE: Spec = Declared(Op::TypeStruct);
const EVENTS: Spec = Pointer(&[], &DEVICE_EVENT);
/// The parameter of an enqueued kernel.
const BLOCK: Spec = Pointer(&[], &INT.bits(8));
const GLOBAL_POINTER: Spec = Pointer(&[StorageClass::CrossWorkgroup], &ANY);

signatures! { Op;
    ReadPipe: [READ_PIPE, PACKET] -> INT32, rest INT32;
    WritePipe: [WRITE_PIPE, PACKET] -> INT32, rest INT32;
    ReservedReadPipe: [READ_PIPE, RESERVATION, INT32, PACKET] -> INT32, rest INT32;
    ReservedWritePipe: [WRITE_PIPE, RESERVATION, INT32, PACKET] -> INT32, rest INT32;
    ReserveReadPipePackets: [READ_PIPE] -> RESERVATION, rest INT32;
    ReserveWritePipePackets: [WRITE_PIPE] -> RESERVATION, rest INT32;
    CommitReadPipe: [READ_PIPE, RESERVATION] -> NOTHING, rest INT32;
    CommitWritePipe: [WRITE_PIPE, RESERVATION] -> NOTHING, rest INT32;
    GroupReserveReadPipePackets: [INT32, READ_PIPE] -> RESERVATION, rest INT32;
    GroupReserveWritePipePackets: [INT32, WRITE_PIPE] -> RESERVATION, rest INT32;
    GroupCommitReadPipe: [INT32, READ_PIPE, RESERVATION] -> NOTHING, rest INT32;
    GroupCommitWritePipe: [INT32, WRITE_PIPE, RESERVATION] -> NOTHING, rest INT32;
    IsValidReserveId: [RESERVATION] -> BOOL;
    GetNumPipePackets GetMaxPipePackets: [ONE_WAY_PIPE] -> INT32, rest INT32;
    ReadPipeBlockingALTERA: [READ_PIPE, PACKET, INT32, INT32] -> NOTHING, severity Warning;
    WritePipeBlockingALTERA: [WRITE_PIPE, PACKET, INT32, INT32] -> NOTHING, severity Warning;
    ConstantPipeStorage: [] -> PIPE_STORAGE;
    CreatePipeFromPipeStorage: [] -> PIPE;

    GroupAsyncCopy: [INT32, COPIED, COPIED, Size, Size, EVENT] -> EVENT, then copy_direction;
    UntypedGroupAsyncCopyKHR: [INT32, POINTER, POINTER, INT, INT, INT, EVENT] -> EVENT;
    GroupWaitEvents: [INT32, INT32, Pointer(&[], &EVENT)] -> NOTHING;

    // The LLVM translator passes queues, events, ranges and sizes through pointers of whatever type
    // the source has.
    EnqueueKernel:
        [QUEUE, INT, RANGE, INT32, EVENTS, EVENTS, INVOKE, BLOCK, INT32, INT32] -> INT32,
        rest INT32, severity Warning;
    GetKernelNDrangeSubGroupCount GetKernelNDrangeMaxSubGroupSize:
        [RANGE, INVOKE, BLOCK, INT32, INT32] -> INT32, severity Warning;
    GetKernelWorkGroupSize GetKernelPreferredWorkGroupSizeMultiple GetKernelMaxNumSubgroups:
        [INVOKE, BLOCK, INT32, INT32] -> INT32, severity Warning;
    GetKernelLocalSizeForSubgroupCount:
        [INT32, INVOKE, BLOCK, INT32, INT32] -> INT32, severity Warning;
    BuildNDRange:
        [Either(&INT, &Array(0, &INT)), Same(FIRST), Same(FIRST)] -> RANGE, severity Warning;
    EnqueueMarker: [QUEUE, INT32, EVENTS, EVENTS] -> INT32, severity Warning;
    RetainEvent ReleaseEvent SetUserEventStatus: [DEVICE_EVENT, INT32] -> NOTHING, severity Warning;
    CaptureEventProfilingInfo: [DEVICE_EVENT, INT32, GLOBAL_POINTER] -> NOTHING, severity Warning;
    CreateUserEvent: [] -> DEVICE_EVENT, severity Warning;
    IsValidEvent: [DEVICE_EVENT] -> BOOL, severity Warning;
    GetDefaultQueue: [] -> QUEUE, severity Warning;

    UntypedPrefetchKHR: [GLOBAL_POINTER, INT] -> NOTHING, rest Constant(&INT), then prefetch_hints;
    SizeOf: [] -> INT32;
    GenericPtrMemSemantics: [Pointer(&[StorageClass::Generic], &ANY)] -> INT32;
}

fn pipe(site: &Site, place: usize, allowed: &[AccessQualifier]) -> Check {
    let pipe = site.ty(place);
    let qualifier = views::TypePipe::read(pipe.def().args()).qualifier;
    let holds = pipe.op == Op::TypePipe && allowed.contains(&qualifier);
    expect!(
        holds,
        OPERAND_TYPE,
        "Pipe",
        pipe,
        "a pipe that is {}",
        alternatives(allowed)
    );
    Ok(())
}

fn copy_direction(site: &Site) -> Check {
    let to = site.ty(views::GroupAsyncCopy::DESTINATION);
    let from = site.ty(views::GroupAsyncCopy::SOURCE);
    let other = if to.storage == Some(StorageClass::Workgroup) {
        "CrossWorkgroup"
    } else {
        "Workgroup"
    };
    let holds = from.storage != to.storage && from.pointee() == to.pointee();
    expect!(
        holds,
        OPERAND_TYPE,
        "Source",
        from,
        "a pointer into {other} to the pointee of Destination"
    );
    Ok(())
}

fn prefetch_hints(site: &Site) -> Check {
    use views::UntypedPrefetchKHR as Prefetch;
    for (place, most) in [
        (Prefetch::RW, 1),
        (Prefetch::LOCALITY, 3),
        (Prefetch::CACHE_TYPE, 1),
    ] {
        if let Some(hint) = site.constant(place) {
            ensure!(
                hint <= most,
                OPERAND_VALUE,
                "{} must be at most {most}, found {hint}",
                site.name(place)
            );
        }
    }
    Ok(())
}
