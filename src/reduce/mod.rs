//! Making a module smaller for as long as it shows a fault.
//!
//! Each kind of edit is tried at all its places at once, then at halves of them, down to single ones. So the number of
//! trials grows with what the fault needs, and only with the logarithm of the rest. An edit need not keep the module's
//! meaning, only its validity.
//!
//! ```
//! use swpp_midend::{reduce::reduce, text};
//!
//! let module = text::parse("define i8 @f(i8 %x) {\n %y = add i8 %x, 1\n %z = udiv i8 %y, 3\n ret i8 %z\n}")?;
//! let small = reduce(&module, |candidate| text::print(candidate).contains("udiv"));
//! assert!(!text::print(&small).contains("add"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bodies;
mod symbols;

use std::hash::BuildHasher;

use rustc_hash::FxHashSet;

use crate::ir::{Module, verify};
use crate::text;

/// The smallest valid module found, by taking parts out of `module`, for which `still_fails` holds.
///
/// That is only asked of valid modules, and never twice of the same. An edit can make a program undefined or endless,
/// so a test that runs it should rule those out.
pub fn reduce(module: &Module, mut still_fails: impl FnMut(&Module) -> bool) -> Module {
    let mut reducer = Reducer {
        best: module.clone(),
        tried: FxHashSet::default(),
        still_fails: &mut still_fails,
    };
    loop {
        let before = reducer.best.clone();
        reducer.round();
        if size(&reducer.best) >= size(&before) {
            return before;
        }
    }
}

/// The lines and then the bytes of a module's text.
fn size(module: &Module) -> (usize, usize) {
    let text = text::print(module);
    (text.lines().count(), text.len())
}

struct Reducer<'a> {
    best: Module,
    /// The hash of each candidate's text.
    tried: FxHashSet<u64>,
    still_fails: &'a mut dyn FnMut(&Module) -> bool,
}

impl Reducer<'_> {
    /// The edits that remove most come first.
    fn round(&mut self) {
        self.try_edit(symbols::all, symbols::make_plain);
        self.try_edit(symbols::definitions, symbols::make_declarations);
        self.try_edit(symbols::unused, symbols::remove);
        self.try_edit(symbols::module_parts, symbols::remove_module_parts);
        self.try_edit(bodies::functions, bodies::strip_metadata);
        self.try_edit(bodies::functions, bodies::promote_slots);
        for successor in 0..2 {
            self.try_edit(bodies::branches, |module, sites| {
                bodies::follow(module, sites, successor)
            });
        }
        self.try_edit(bodies::terminators, bodies::return_early);
        self.try_edit(bodies::switch_cases, bodies::remove_cases);
        self.try_edit(bodies::instructions, bodies::replace_by_parameters);
        self.try_edit(bodies::instructions, bodies::replace_by_zero);
        for operand in 0..3 {
            self.try_edit(bodies::instructions, |module, sites| {
                bodies::replace_by_operand(module, sites, operand);
            });
        }
        self.try_edit(bodies::jumps, bodies::merge_with_successor);
        self.try_edit(bodies::functions, bodies::remove_unused_parameters);
        self.try_edit(bodies::instructions, bodies::strip_promises);
        self.try_edit(symbols::all, symbols::strip_attributes);
        self.try_edit(symbols::definitions, symbols::zero_contents);
        self.try_edit(symbols::once, symbols::remove_unused_types);
    }

    /// Applies `edit` at as many of the `places` as leave the fault.
    fn try_edit<Place: Clone>(&mut self, places: fn(&Module) -> Vec<Place>, edit: impl Fn(&mut Module, &[Place])) {
        // An edit may renumber a function, so each candidate is made afresh from the module that the places name.
        let original = self.best.clone();
        let places = places(&original);
        let mut accepted = Vec::new();
        let mut pending = vec![&places[..]];
        while let Some(group) = pending.pop() {
            let mut candidate = original.clone();
            edit(&mut candidate, &[&accepted[..], group].concat());
            if self.accept(candidate) {
                accepted.extend_from_slice(group);
            } else if group.len() > 1 {
                let (front, back) = group.split_at(group.len() / 2);
                pending.extend([front, back]);
            }
        }
    }

    /// Makes `candidate` the best module if it is valid and shows the fault.
    fn accept(&mut self, candidate: Module) -> bool {
        if verify(&candidate).is_err() {
            return false;
        }
        let text = text::print(&candidate);
        if text == text::print(&self.best) {
            return true;
        }
        let is_new = self
            .tried
            .insert(foldhash::quality::FixedState::default().hash_one(&text));
        if !is_new || !(self.still_fails)(&candidate) {
            return false;
        }
        self.best = candidate;
        true
    }
}
