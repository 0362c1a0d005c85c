//! Variables, and the phis that are made for them.
//!
//! Within a block, a read gives the last value that was set. Any other read gives a stand-in instruction. Once all
//! edges are known, each stand-in is replaced by the variable's value at the start of its block.

use cranelift_entity::entity_impl;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::FunctionBuilder;
use crate::ir::ssa::SsaRepair;
use crate::ir::{Block, Flags, Inst, Op, Type, Value};

/// A variable of one [`FunctionBuilder`]. It has no address; for one that has, use [`FunctionBuilder::slot`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Var(u32);
entity_impl!(Var, "var");

pub(super) struct VarData {
    name: String,
    ty: Type,
    /// The last value that each block sets.
    sets: FxHashMap<Block, Value>,
    /// The stand-in for the value at the start of each block that reads it.
    reads: IndexMap<Block, Inst, FxBuildHasher>,
}

impl FunctionBuilder<'_> {
    /// Declares a variable, which is zero until it is first set.
    #[track_caller]
    pub fn declare(&mut self, name: &str, ty: Type) -> Var {
        if self.ctx().bit_size(ty).is_none() && !ty.is_vector() {
            self.mistake(
                format!("variable `{name}` cannot have type {}", self.ctx().type_name(ty)),
                ty,
            );
        }
        let sets = [(self.func.entry(), self.ctx().zero(ty))].into_iter().collect();
        self.variables.push(VarData {
            name: name.to_owned(),
            ty,
            sets,
            reads: IndexMap::default(),
        })
    }

    /// Declares a variable of the type of `initial`, and sets it here.
    #[track_caller]
    pub fn variable(&mut self, name: &str, initial: Value) -> Var {
        let var = self.declare(name, self.type_of(initial));
        self.set(var, initial);
        var
    }

    /// Gives a variable a value from here on.
    #[track_caller]
    pub fn set(&mut self, var: Var, value: Value) {
        if !self.check_variable(var) || !self.check_operands(&[value]) {
            return;
        }
        let (data, found) = (&self.variables[var], self.type_of(value));
        if found == data.ty {
            self.variables[var].sets.insert(self.block, value);
        } else {
            let (wanted, given) = (self.ctx().type_name(data.ty), self.ctx().type_name(found));
            self.mistake(
                format!(
                    "variable `{}` has type {wanted}, so it cannot be set to a value of type {given}",
                    data.name
                ),
                found,
            );
        }
    }

    /// The value that a variable has here.
    #[track_caller]
    pub fn get(&mut self, var: Var) -> Value {
        if !self.check_variable(var) {
            return self.ctx().poison(Type::I64);
        }
        let (data, block) = (&self.variables[var], self.block);
        if let Some(known) = data
            .sets
            .get(&block)
            .copied()
            .or_else(|| data.reads.get(&block).map(|&read| read.into()))
        {
            return known;
        }
        let ty = data.ty;
        let stand_in = self.with_cursor(|cursor| cursor.insert(Op::Freeze, Flags::empty(), ty, &[]));
        self.variables[var].reads.insert(block, stand_in);
        stand_in.into()
    }

    #[track_caller]
    fn check_variable(&mut self, var: Var) -> bool {
        self.ensure_open();
        if !self.variables.is_valid(var) {
            self.mistake("this variable belongs to another function", Type::I64);
        }
        self.variables.is_valid(var)
    }

    pub(super) fn resolve_variables(&mut self) {
        let (ctx, func) = (&self.module.ctx, &mut self.func);
        let mut answers = Vec::new();
        for data in self.variables.values() {
            let mut repair = SsaRepair::new(data.ty);
            data.sets
                .iter()
                .for_each(|(&block, &value)| repair.define(block, value));
            answers.extend(
                data.reads
                    .iter()
                    .map(|(&block, &read)| (read, repair.value_at_start(ctx, func, block))),
            );
            for phi in repair.phis(func).collect::<Vec<_>>() {
                func.set_value_name(phi.into(), &data.name);
            }
        }
        // Where one variable was set from another, an answer is itself a stand-in.
        let mut replaced = FxHashMap::<Value, Value>::default();
        for (read, mut value) in answers {
            while let Some(&next) = replaced.get(&value) {
                value = next;
            }
            // Only in a cycle that nothing leads to can a read be its own answer.
            let value = if value == read.into() {
                ctx.poison(func.ty(read))
            } else {
                value
            };
            replaced.insert(read.into(), value);
            func.replace(read, value);
        }
    }
}
