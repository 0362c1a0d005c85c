//! Loads from an address that a select has chosen, where what lies at each address is known.
//!
//! ```text
//! %a = load i32, ptr %p                           %a = load i32, ptr %p
//! %b = load i32, ptr %q                    =>     %b = load i32, ptr %q
//! %at = select i1 %c, ptr %p, ptr %q              %max = select i1 %c, i32 %a, i32 %b
//! %max = load i32, ptr %at
//! ```
//!
//! C++'s `std::max` and its kin return references, and so end in this. No load is added.

use smallvec::SmallVec;

use super::walk::Walk;
use crate::ir::{Cursor, Flags, Inst, Op, Value};
use crate::transform::utils::profile::copy_weights;

/// How many selects, one within another, are followed.
const DEPTH_BUDGET: u32 = 2;

/// What lies at an address.
enum Contents {
    /// What this load read, or this store wrote.
    Accessed(Inst),
    /// What lies at the arms of this select.
    Chosen(Inst, Box<[Contents; 2]>),
}

impl Walk<'_> {
    /// Says whether `load` has been replaced.
    #[inline]
    pub(super) fn forward_through_select(&mut self, load: Inst) -> bool {
        let Some(contents) = self.chosen_contents(self.func.operand(load, 0), load, DEPTH_BUDGET) else {
            return false;
        };
        let mut made = SmallVec::new();
        let value = self.write_contents(&contents, load, &mut made);
        self.visit_next(&made);
        self.replace(load, value);
        true
    }

    #[inline]
    fn chosen_contents(&mut self, address: Value, load: Inst, depth: u32) -> Option<Contents> {
        let (Op::Select, &[_, if_true, if_false]) = self.func.definition(address)? else {
            return None;
        };
        let depth = depth.checked_sub(1)?;
        let arms = [
            self.contents(if_true, load, depth)?,
            self.contents(if_false, load, depth)?,
        ];
        Some(Contents::Chosen(address.as_inst()?, Box::new(arms)))
    }

    fn contents(&mut self, address: Value, load: Inst, depth: u32) -> Option<Contents> {
        if let Some(access) = self.tables.memory.last_access(self.func, self.dom, address, load)
            && self.func.type_of(self.ctx, self.accessed_value(access)) == self.func.ty(load)
            && self.is_unchanged_at(address, access, load)
        {
            return Some(Contents::Accessed(access));
        }
        self.chosen_contents(address, load, depth)
    }

    fn accessed_value(&self, access: Inst) -> Value {
        match self.func.op(access) {
            Op::Store(_) => self.func.operand(access, 0),
            _ => access.into(),
        }
    }

    /// The value of `contents`, by selects before `load` that are added to `made`.
    fn write_contents(&mut self, contents: &Contents, load: Inst, made: &mut SmallVec<[Inst; 4]>) -> Value {
        match contents {
            &Contents::Accessed(access) => {
                let before = self.func.revision();
                self.func.share_loaded_value(self.ctx, access);
                if self.func.revision() != before {
                    self.tables.known.forget(self.func, access);
                }
                self.accessed_value(access)
            }
            Contents::Chosen(choice, arms) => {
                let [if_true, if_false] = arms.each_ref().map(|arm| self.write_contents(arm, load, made));
                let operands = [self.func.operand(*choice, 0), if_true, if_false];
                let ty = self.func.ty(load);
                let select =
                    Cursor::before(self.func, self.ctx, load).insert(Op::Select, Flags::empty(), ty, &operands);
                copy_weights(self.ctx, self.func, *choice, select);
                made.push(select);
                select.into()
            }
        }
    }
}
