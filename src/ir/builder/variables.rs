//! Variables, and the phis that are made for them.
//!
//! Within a block, a read gives the last value that was set. Any other read gives a stand-in instruction. Once all
//! edges are known, each stand-in is replaced by the variable's value at the start of its block.

use cranelift_entity::entity_impl;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::FunctionBuilder;
use super::debug::Described;
use crate::ir::ssa::SsaRepair;
use crate::ir::{Block, DebugKind, Flags, Inst, Op, Type, Value};

/// A variable of one [`FunctionBuilder`]. It has no address; for one that has, use [`FunctionBuilder::slot`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Var(u32);
entity_impl!(Var, "var");

pub(super) struct VarData {
    /// What the front end calls it: its index, stamped as an argument's would be.
    handle: Var,
    name: String,
    ty: Type,
    /// The last value that each block sets.
    sets: FxHashMap<Block, Value>,
    /// The stand-in for the value at the start of each block that reads it.
    reads: IndexMap<Block, Inst, FxBuildHasher>,
    /// The source variable that it is.
    described: Option<Described>,
}

/// A stand-in, and the value that it stands for.
struct Answer {
    read: Inst,
    value: Value,
}

impl FunctionBuilder<'_> {
    /// Declares a variable, which is zero until it is first set.
    #[track_caller]
    pub fn declare(&mut self, name: &str, ty: Type) -> Var {
        if self.ctx().bit_size(ty).is_none() && !ty.is_vector() {
            let ty = self.ctx().type_name(ty);
            self.report(format!("variable `{name}` cannot have type {ty}"));
        }
        let handle = Var(self.hand_out(Value::arg(self.variables.len())).bits());
        let sets = FxHashMap::from_iter([(self.func.entry(), self.ctx().zero(ty))]);
        self.variables.push(VarData {
            handle,
            name: name.to_owned(),
            ty,
            sets,
            reads: IndexMap::default(),
            described: None,
        });
        handle
    }

    /// Declares a variable of the type of `initial`, and sets it here.
    #[track_caller]
    pub fn variable(&mut self, name: &str, initial: Value) -> Var {
        if !self.check_operands(&[initial]) {
            return self.declare(name, Type::I64);
        }
        let var = self.declare(name, self.type_of(initial));
        self.set(var, initial);
        var
    }

    /// Gives a variable a value from here on.
    #[track_caller]
    pub fn set(&mut self, var: Var, value: Value) {
        let Some(index) = self.find_variable(var) else { return };
        if !self.check_operands(&[value]) {
            return;
        }
        let data = &self.variables[index];
        if self.type_of(value) != data.ty {
            let name = &data.name;
            let wanted = self.ctx().type_name(data.ty);
            let given = self.ctx().type_name(self.type_of(value));
            self.report(format!(
                "variable `{name}` has type {wanted}, so it cannot be set to a value of type {given}"
            ));
            return;
        }
        if let Some(described) = data.described {
            self.func
                .append_debug_record(self.block, described.record(DebugKind::Value, value));
        }
        self.variables[index].sets.insert(self.block, value.unstamped());
    }

    /// Tells the debugger of each value that a variable gets from now on.
    #[track_caller]
    pub(super) fn follow_variable(&mut self, var: Var, described: Described) {
        if let Some(index) = self.find_variable(var) {
            self.variables[index].described = Some(described);
        }
    }

    /// The value that a variable has here.
    #[track_caller]
    pub fn get(&mut self, var: Var) -> Value {
        let Some(index) = self.find_variable(var) else {
            return self.ctx().poison(Type::I64);
        };
        let data = &self.variables[index];
        if let Some(&value) = data.sets.get(&self.block) {
            return self.hand_out(value);
        }
        if let Some(&stand_in) = data.reads.get(&self.block) {
            return self.hand_out(stand_in);
        }
        let ty = data.ty;
        let stand_in = self.with_cursor(|cursor| cursor.insert(Op::Freeze, Flags::empty(), ty, &[]));
        self.variables[index].reads.insert(self.block, stand_in);
        self.hand_out(stand_in)
    }

    /// The index of a variable that is about to be read or set. It is a mistake if this builder has no such variable.
    #[track_caller]
    fn find_variable(&mut self, var: Var) -> Option<usize> {
        self.ensure_open();
        let is_it = |&index: &usize| self.variables.get(index).is_some_and(|data| data.handle == var);
        let index = Value::from_bits(var.0).as_arg().filter(is_it);
        if index.is_none() {
            self.report("this variable belongs to another function");
        }
        index
    }

    pub(super) fn resolve_variables(&mut self) {
        let answers = self.place_phis();
        // Where one variable was set from another, an answer is itself a stand-in.
        let mut replaced = FxHashMap::<Value, Value>::default();
        for Answer { read, mut value } in answers {
            while let Some(&next) = replaced.get(&value) {
                value = next;
            }
            // Only in a cycle that nothing leads to can a read be its own answer.
            if value == read.into() {
                value = self.ctx().poison(self.func.ty(read));
            }
            replaced.insert(read.into(), value);
            self.func.replace(read, value);
        }
    }

    fn place_phis(&mut self) -> Vec<Answer> {
        let mut answers = Vec::new();
        for data in &self.variables {
            let mut repair = SsaRepair::new(data.ty);
            for (&block, &value) in &data.sets {
                repair.define(block, value);
            }
            for (&block, &read) in &data.reads {
                let value = repair.value_at_start(&self.module.ctx, &mut self.func, block);
                answers.push(Answer { read, value });
            }
            for phi in repair.phis(&self.func).collect::<Vec<_>>() {
                self.func.set_value_name(phi.into(), &data.name);
                if let Some(described) = data.described {
                    self.func
                        .add_debug_record(phi, described.record(DebugKind::Value, phi.into()));
                }
            }
        }
        answers
    }
}
