//! AMD's four extended sets. Their texts are loose about widths and signedness, and SPIRV-Tools
//! checks none of them, so a module that breaks a row gets a warning.

pub(super) mod ballot {
    use spirvana_grammar::AmdBallot;

    use crate::instructions::prelude::*;

    const VALUES: Spec = NUMBERS.or_bool();

    signatures! { AmdBallot;
        SwizzleInvocationsAMD: [SAME, INT.vector_of(4)] -> VALUES, severity Warning;
        SwizzleInvocationsMaskedAMD: [SAME, INT.vector_of(3)] -> VALUES, severity Warning;
        WriteInvocationAMD: [SAME, SAME, INT] -> VALUES, severity Warning;
        MbcntAMD: [INT] -> INT32, severity Warning;
    }
}

pub(super) mod gcn {
    use spirvana_grammar::AmdGcn;

    use crate::instructions::prelude::*;

    const DIRECTION: Spec = Either(&FLOAT32.vector_of(3), &Pointer(&[], &FLOAT32.vector_of(3)));

    signatures! { AmdGcn;
        CubeFaceIndexAMD: [DIRECTION] -> FLOAT32, severity Warning;
        CubeFaceCoordAMD: [DIRECTION] -> FLOAT32.vector_of(2), severity Warning;
        TimeAMD: [] -> INT64, severity Warning;
    }
}

pub(super) mod min_max {
    use spirvana_grammar::AmdMinMax;

    use crate::instructions::prelude::*;

    signatures! { AmdMinMax;
        FMin3AMD FMax3AMD FMid3AMD: [] -> FLOATS, rest SAME, severity Warning;
        UMin3AMD UMax3AMD UMid3AMD SMin3AMD SMax3AMD SMid3AMD:
            [] -> INTS, rest SAME, severity Warning;
    }
}

pub(super) mod vertex_parameter {
    use spirvana_grammar::AmdVertexParameter;

    use crate::instructions::prelude::*;

    const INTERPOLANT: Spec = Pointer(&[StorageClass::Input], &SAME);

    signatures! { AmdVertexParameter;
        InterpolateAtVertexAMD: [INTERPOLANT, INT] -> NUMBERS, severity Warning;
    }
}
