//! Small random edits to a valid module, which make near misses of a case that a pass acts on.
//!
//! An edit need not see to it that the module stays valid: each is made on a copy, which the verifier may refuse.

mod control;
mod memory;
mod promises;
mod site;
mod values;

use self::site::Site;
use super::choices::{Choices, random_bytes};
use crate::ir::{Global, Module, verify};

/// How many edits are tried, of which many find nothing to do at their place or leave the module invalid.
const ATTEMPT_BUDGET: usize = 24;
/// Of so many edits, one is to a symbol and not to a body.
const EDITS_PER_SYMBOL_EDIT: usize = 12;
/// More bytes than so many attempts read.
const CHOICE_BYTES: usize = 1024;

/// An edit at or near one instruction. It gives none where it finds nothing to work on.
type Edit = fn(&mut Site<'_, '_>) -> Option<()>;

/// Each is listed as many times as it weighs.
const EDITS: &[Edit] = &[
    values::use_other_value,
    values::use_other_value,
    values::use_other_constant,
    values::use_other_constant,
    values::compute_on_operand,
    values::compute_on_operand,
    values::change_operation,
    values::change_operation,
    values::use_hidden_poison,
    values::use_hidden_poison,
    values::use_hidden_poison,
    values::swap_operands,
    values::observe_result,
    values::observe_result,
    memory::change_access,
    memory::change_width,
    memory::insert_access,
    memory::insert_access,
    memory::insert_call,
    control::move_instruction,
    control::move_instruction,
    control::repeat_instruction,
    control::erase_instruction,
    control::make_conditional,
    control::swap_successors,
    control::redirect_edge,
    control::add_edge,
    promises::toggle_flag,
    promises::toggle_flag,
    promises::change_attachments,
    promises::change_call_attributes,
    promises::assume_condition,
];

/// A valid module that is up to three small random edits away from `module`; none if no edit could be made.
///
/// An edit changes an operand, an operation or a promise, moves an instruction, puts an access or a call in its way, or
/// adds an edge. It does not keep the meaning, so many mutants are undefined on some inputs.
pub fn mutant(module: &Module, seed: u64) -> Option<Module> {
    let bytes = random_bytes(seed, CHOICE_BYTES);
    let mut choices = Choices::new(&bytes);
    let mut edits_left = choices.pick(&[1, 1, 2, 3]);
    let mut latest = None;
    for _ in 0..ATTEMPT_BUDGET {
        let mut candidate = latest.as_ref().unwrap_or(module).clone();
        if edit(&mut candidate, &mut choices).is_none() || verify(&candidate).is_err() {
            continue;
        }
        latest = Some(candidate);
        edits_left -= 1;
        if edits_left == 0 {
            break;
        }
    }
    latest
}

fn edit(module: &mut Module, choices: &mut Choices<'_>) -> Option<()> {
    if choices.one_in(EDITS_PER_SYMBOL_EDIT) {
        return promises::change_symbol(module, choices);
    }
    let defined: Vec<Global> = module.bodies.iter().map(|func| func.global()).collect();
    let func = module.bodies.get_mut(choices.any(&defined)?)?;
    let edit = choices.pick(EDITS);
    edit(&mut Site::choose(&module.ctx, func, choices)?)
}
