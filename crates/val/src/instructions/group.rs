//! Group, subgroup and non-uniform instructions.

use spirvana_grammar::GroupOperation;

use super::prelude::*;
use super::scope::EXECUTION;

const VALUES: Spec = NUMBERS.or_bool();
const BALLOT: Spec = UINT.vector_of(4);
const CLUSTER_SIZE: Spec = Constant(&UINT);

signatures! { Op;
    GroupNonUniformElect: [EXECUTION] -> BOOL;
    GroupNonUniformAll GroupNonUniformAny: [EXECUTION, BOOL] -> BOOL;
    GroupNonUniformAllEqual: [EXECUTION, VALUES] -> BOOL;
    GroupNonUniformBroadcast GroupNonUniformQuadBroadcast:
        [EXECUTION, SAME, Checked(broadcast_source)] -> VALUES;
    GroupNonUniformBroadcastFirst GroupNonUniformShuffle GroupNonUniformShuffleXor
    GroupNonUniformShuffleUp GroupNonUniformShuffleDown: [EXECUTION, SAME, UINT] -> VALUES;
    GroupNonUniformQuadSwap: [EXECUTION, SAME, Constant(&UINT)] -> VALUES;
    GroupNonUniformRotateKHR:
        [EXECUTION, SAME, UINT, CLUSTER_SIZE] -> VALUES, then rotation_cluster;
    GroupNonUniformBallot: [EXECUTION, BOOL] -> BALLOT;
    GroupNonUniformInverseBallot GroupNonUniformBallotBitExtract: [EXECUTION, BALLOT, UINT] -> BOOL;
    GroupNonUniformBallotBitCount: [EXECUTION, LITERAL, BALLOT] -> UINT, then bit_count_operation;
    GroupNonUniformBallotFindLSB GroupNonUniformBallotFindMSB: [EXECUTION, BALLOT] -> UINT;
    GroupNonUniformIAdd GroupNonUniformIMul GroupNonUniformSMin GroupNonUniformSMax
    GroupNonUniformBitwiseAnd GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor:
        [EXECUTION, LITERAL, SAME] -> INTS, then reduction;
    GroupNonUniformUMin GroupNonUniformUMax: [EXECUTION, LITERAL, SAME] -> UINTS, then reduction;
    GroupNonUniformFAdd GroupNonUniformFMul GroupNonUniformFMin GroupNonUniformFMax:
        [EXECUTION, LITERAL, SAME] -> FLOATS, then reduction;
    GroupNonUniformLogicalAnd GroupNonUniformLogicalOr GroupNonUniformLogicalXor:
        [EXECUTION, LITERAL, SAME] -> BOOLS, then reduction;
    GroupNonUniformPartitionEXT: [VALUES] -> BALLOT;
    GroupNonUniformQuadAllKHR GroupNonUniformQuadAnyKHR SubgroupAllKHR SubgroupAnyKHR:
        [BOOL] -> BOOL;
    SubgroupAllEqualKHR: [VALUES] -> BOOL;
    SubgroupBallotKHR: [BOOL] -> INT32.vector_of(4);
    SubgroupFirstInvocationKHR SubgroupReadInvocationKHR: [SAME, INT] -> VALUES;
    SubgroupShuffleINTEL SubgroupShuffleXorINTEL: [SAME, INT32] -> VALUES;
    SubgroupShuffleDownINTEL SubgroupShuffleUpINTEL: [SAME, SAME, INT32] -> VALUES;
    SubgroupBlockReadINTEL: [POINTER] -> NUMBERS;
    SubgroupBlockWriteINTEL: [POINTER, NUMBERS] -> NOTHING;

    GroupAll GroupAny: [INT32, BOOL] -> BOOL;
    GroupBroadcast: [INT32, SAME, INTS] -> VALUES.any_encoding();
    GroupIAdd GroupUMin GroupSMin GroupUMax GroupSMax GroupIMulKHR GroupBitwiseAndKHR
    GroupBitwiseOrKHR GroupBitwiseXorKHR: [INT32, LITERAL, SAME] -> INTS;
    GroupIAddNonUniformAMD GroupUMinNonUniformAMD GroupSMinNonUniformAMD GroupUMaxNonUniformAMD
    GroupSMaxNonUniformAMD: [INT32, LITERAL, INTS_AS_RESULT] -> INTS;
    GroupFAdd GroupFMin GroupFMax GroupFMulKHR GroupFAddNonUniformAMD GroupFMinNonUniformAMD
    GroupFMaxNonUniformAMD: [INT32, LITERAL, SAME] -> FLOATS.any_encoding();
    GroupLogicalAndKHR GroupLogicalOrKHR GroupLogicalXorKHR: [INT32, LITERAL, SAME] -> BOOLS;
}

fn broadcast_source(site: &Site, place: usize) -> Check {
    if site.m.version < Version::V1_5 {
        site.expect(place, &Constant(&UINT))
    } else {
        site.expect(place, &UINT)
    }
}

fn rotation_cluster(site: &Site) -> Check {
    let size = site
        .constant(views::GroupNonUniformRotateKHR::CLUSTER_SIZE)
        .unwrap_or(1);
    ensure!(
        size.is_power_of_two(),
        OPERAND_VALUE,
        "ClusterSize must be a power of two, found {size}"
    );
    Ok(())
}

fn bit_count_operation(site: &Site) -> Check {
    const ALLOWED: [GroupOperation; 3] = [
        GroupOperation::Reduce,
        GroupOperation::InclusiveScan,
        GroupOperation::ExclusiveScan,
    ];
    let operation = views::GroupNonUniformBallotBitCount::read(site.operands).operation;
    ensure!(
        !site.m.is_vulkan() || ALLOWED.contains(&operation),
        OPERAND_VALUE.vuid("OpGroupNonUniformBallotBitCount-04685"),
        "Operation must be {}, found {operation}",
        alternatives(ALLOWED)
    );
    Ok(())
}

/// The optional last operand is a cluster size, or a ballot if the operation is partitioned.
fn reduction(site: &Site) -> Check {
    const LAST: usize = views::GroupNonUniformIAdd::CLUSTER_SIZE;
    let operation = views::GroupNonUniformIAdd::read(site.operands).operation;
    let (name, spec) = match operation {
        GroupOperation::Reduce | GroupOperation::InclusiveScan | GroupOperation::ExclusiveScan => {
            return if site.has(LAST) {
                site.expect(LAST, &CLUSTER_SIZE)
            } else {
                Ok(())
            };
        }
        GroupOperation::ClusteredReduce => ("a cluster size", &CLUSTER_SIZE),
        _ => ("a ballot", &const { INT.vector_of(4) }),
    };
    ensure!(
        site.has(LAST),
        OPERAND_COUNT,
        "{operation} needs {name} as its last operand"
    );
    site.expect(LAST, spec)
}
