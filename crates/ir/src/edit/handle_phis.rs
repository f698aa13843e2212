//! Putting images and samplers back into variables, where legalizing could not decide a phi between
//! them.

use spirvana_grammar::{Capability, Op};

use crate::views::Phi;
use crate::{Id, Module, args};

impl Module {
    /// Replaces each phi of images, samplers or the like with a local variable. A shader may not
    /// have such a phi, but outside Vulkan it may have the variable.
    pub fn demote_handle_phis(&mut self) {
        if !self.has_capability(Capability::Shader) {
            return;
        }
        for function in self.bodies() {
            let is_handle =
                |&phi: &Id| !self.suits_phi(self.ty(phi)) && self.storage_class(phi).is_none();
            let phis = self
                .blocks(function)
                .flat_map(|block| self.phis(block))
                .filter(is_handle);
            for phi in phis.collect::<Vec<_>>() {
                let variable = self.add_local_variable(function, self.ty(phi), None);
                for (value, from) in Phi::of(self, phi)
                    .into_iter()
                    .flat_map(Phi::incoming)
                    .collect::<Vec<_>>()
                {
                    self.before_exit(from).store(variable, value);
                }
                let anchor = self.body_start(self.block(phi));
                self.rewrite(phi, Op::Load, args![variable]);
                self.move_before(phi, anchor);
            }
        }
    }
}
