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
/// The LLVM translator passes an ND range, and the sizes of local memory, by pointer.
const PASSED_RANGE: Spec = Either(&RANGE, &POINTER);
const LOCAL_SIZE: Spec = Either(&INT, &POINTER);
/// An event or a parameter block. It should be a pointer, but SPIRV-Tools accepts the thing itself.
const PASSED: Spec = ANY;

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
    ConstantPipeStorage: [] -> PIPE_STORAGE;
    CreatePipeFromPipeStorage: [] -> PIPE;

    GroupAsyncCopy: [INT32, COPIED, COPIED, Size, Size, EVENT] -> EVENT, then copy_direction;
    UntypedGroupAsyncCopyKHR: [INT32, POINTER, POINTER, INT, INT, INT, EVENT] -> EVENT;
    GroupWaitEvents: [INT32, INT32, Pointer(&[], &EVENT)] -> NOTHING;

    EnqueueKernel: [QUEUE, INT, PASSED_RANGE, INT32, PASSED, PASSED, INVOKE, PASSED, INT32, INT32] -> INT32,
        rest LOCAL_SIZE;
    GetKernelNDrangeSubGroupCount GetKernelNDrangeMaxSubGroupSize:
        [PASSED_RANGE, INVOKE, PASSED, INT32, INT32] -> INT32;
    GetKernelWorkGroupSize GetKernelPreferredWorkGroupSizeMultiple GetKernelMaxNumSubgroups:
        [INVOKE, PASSED, INT32, INT32] -> INT32;
    GetKernelLocalSizeForSubgroupCount: [INT32, INVOKE, PASSED, INT32, INT32] -> INT32;
    BuildNDRange: [Either(&INT, &Array(0, &INT)), Same(0), Same(0)] -> RANGE;
    EnqueueMarker: [QUEUE, INT32, POINTER, POINTER] -> INT32;
    RetainEvent ReleaseEvent SetUserEventStatus: [DEVICE_EVENT, INT32] -> NOTHING;
    CaptureEventProfilingInfo: [DEVICE_EVENT, INT32, POINTER] -> NOTHING;
    CreateUserEvent: [] -> DEVICE_EVENT;
    IsValidEvent: [DEVICE_EVENT] -> BOOL;
    GetDefaultQueue: [] -> QUEUE;
    SizeOf: [] -> INT32;
    GenericPtrMemSemantics: [Pointer(&[StorageClass::Generic], &ANY)] -> INT32;
}

fn pipe(site: &Site, place: usize, allowed: &[AccessQualifier]) -> Check {
    let pipe = site.ty(place);
    let holds = pipe.op == Op::TypePipe && allowed.contains(&pipe.def().arg(0).into());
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
    let (to, from) = (site.ty(1), site.ty(2));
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
