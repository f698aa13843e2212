//! What a MeshEXT shader may not compute from ViewIndex.
//!
//! A value depends on the view if it is computed from one that does, or is loaded from a variable
//! that one is stored in whole. Dependence through branches, or through a part of a variable, is
//! not followed: it would blame values that are the same in every view.

use rustc_hash::FxHashSet;
use spirvana_grammar::BuiltIn;

use super::rules::*;
use crate::memory::{Chain, Variable, is_chain, root_variable};
use crate::module::parameters;
use crate::prelude::*;

pub(super) fn check(m: &Module) {
    let is_view_index =
        |inst: &&Instruction| Variable::new(m, **inst).built_in() == Some(BuiltIn::ViewIndex);
    let sources = m.global_variables.iter().filter(is_view_index);
    let mut pending: Vec<u32> = sources.map(|inst| inst.id()).collect();
    let mut dependent: FxHashSet<u32> = pending.iter().copied().collect();
    while let Some(id) = pending.pop() {
        let mut previous_user = None;
        for user in m.uses(id) {
            // An instruction comes once for each time that it names `id`.
            let is_repeat = previous_user.replace(user.index()) == Some(user.index());
            if is_repeat || !m.models(user).intersects(Models::MESH_EXT) || is_non_semantic(user) {
                continue;
            }
            m.warn(user, || check_user(m, user, id));
            for_each_dependent(m, user, id, |next| {
                if dependent.insert(next) {
                    pending.push(next);
                }
            });
        }
    }
}

/// Calls `found` with what `user` makes of `id`. A pointer stands for what it points to, and a
/// function for what it returns.
fn for_each_dependent(m: &Module, user: Instruction, id: u32, mut found: impl FnMut(u32)) {
    match user.op {
        Op::Store => {
            let store = views::Store::read(user.args());
            if store.value == id && m.def(store.pointer).op.is_variable() {
                found(store.pointer);
            }
        }
        Op::FunctionCall => {
            let call = views::FunctionCall::read(user.args());
            if call.callee == id {
                found(user.id());
            }
            for (&argument, parameter) in call.arguments.iter().zip(parameters(m.def(call.callee)))
            {
                if argument == id {
                    found(parameter.id());
                }
            }
        }
        Op::ReturnValue => {
            let Some(function) = m.function_of(user) else {
                return;
            };
            // Of several calls, only some may pass an argument that depends on the view.
            let function = m.functions[function].inst.id();
            let mut calls = m.uses(function).filter(|call| call.op == Op::FunctionCall);
            if calls.nth(1).is_none() {
                found(function);
            }
        }
        _ if user.id() != 0 => found(user.id()),
        _ => {}
    }
}

/// Checks that `user` may take `id`, which depends on the view.
fn check_user(m: &Module, user: Instruction, id: u32) -> Check {
    let is_primitive_indices = |pointer| {
        matches!(
            root_variable(m, pointer).and_then(Variable::built_in),
            Some(
                BuiltIn::PrimitivePointIndicesEXT
                    | BuiltIn::PrimitiveLineIndicesEXT
                    | BuiltIn::PrimitiveTriangleIndicesEXT
            )
        )
    };
    let (what, vuid) = match user.op {
        Op::SetMeshOutputsEXT => ("the count of vertices or primitives", "MeshEXT-07108"),
        Op::Store => {
            let store = views::Store::read(user.args());
            if store.value != id || !is_primitive_indices(store.pointer) {
                return Ok(());
            }
            ("the vertex indices of a primitive", "MeshEXT-07110")
        }
        op if is_chain(op) && Chain::new(m, user).base != id => match m.result_type(user).storage {
            Some(StorageClass::Workgroup | StorageClass::Private) => (
                "an index into a Workgroup or Private variable",
                "MeshEXT-07111",
            ),
            _ if is_primitive_indices(user.id()) => {
                ("an index into the array of primitives", "MeshEXT-07109")
            }
            _ => return Ok(()),
        },
        _ => return Ok(()),
    };
    fail!(
        VIEW_DEPENDENCE.vuid(vuid).about(id),
        "{what} cannot depend on ViewIndex, as {} does",
        m.name(id)
    )
}
