//! Which instructions have changed since they were last simplified.

use super::{Function, Inst};

impl Function {
    /// Whether an instruction has been made, moved, or edited other than in its attachments, since it was last
    /// [marked](Self::mark_unchanged).
    ///
    /// `simplify` marks all that it leaves, and looks less hard at what is still marked the next time. So this is a
    /// hint of where work is likely, and nothing may rely on it to be correct.
    #[inline]
    pub fn is_changed(&self, inst: Inst) -> bool {
        self.insts[inst].is_changed
    }

    /// Every instruction that [is changed](Self::is_changed), by index.
    pub fn changed_insts(&self) -> impl Iterator<Item = Inst> + '_ {
        self.insts
            .keys()
            .filter(|&inst| self.is_changed(inst) && self.contains(inst))
    }

    /// Says that an instruction is as simple as its operands allow. See [`Self::is_changed`].
    #[inline]
    pub fn mark_unchanged(&mut self, inst: Inst) {
        self.insts[inst].is_changed = false;
    }

    /// Marks every instruction as [changed](Self::is_changed). The driver does this wherever more may have been
    /// learnt outside the body: at the start of a run, and after a module pass that unsettles functions.
    pub fn mark_all_changed(&mut self) {
        for data in self.insts.values_mut() {
            data.is_changed = true;
        }
    }

    /// Marks every instruction as [unchanged](Self::mark_unchanged).
    pub fn mark_all_unchanged(&mut self) {
        for data in self.insts.values_mut() {
            data.is_changed = false;
        }
    }
}
