//! Leaves only the addresses of whole objects live across calls, in a function that has a collector.
//!
//! A collector that moves an object can update its address, but not a pointer that was derived from it, which may
//! even lie outside the object. So each derived pointer becomes a base and an offset, through phis and selects too,
//! and is put together again just before each use.

use cranelift_entity::SecondaryMap;

use crate::ir::{BinaryOp, Context, Cursor, DomTree, Flags, Function, Inst, Op, Type, Use, Value};

/// The type of a reference to a collected object.
pub const REFERENCE: Type = Type::ptr(1);

/// Whether a function names a collector, with `gc "name"`.
pub fn has_collector(ctx: &Context, func: &Function) -> bool {
    ctx.symbol(func.global())
        .as_function()
        .is_some_and(|decl| decl.gc.is_some())
}

#[derive(Clone, Copy)]
struct Parts {
    base: Value,
    offset: Value,
}

struct Splitter<'a> {
    ctx: &'a Context,
    parts: SecondaryMap<Inst, Option<Parts>>,
}

pub(super) fn split_derived_pointers(ctx: &Context, func: &mut Function) {
    let derived = derived_pointers(func);
    let mut splitter = Splitter {
        ctx,
        parts: SecondaryMap::new(),
    };
    for &inst in &derived {
        splitter.parts[inst] = Some(splitter.split(func, inst));
    }
    for &phi in &derived {
        if func.op(phi) == Op::Phi {
            splitter.fill_phis(func, phi);
        }
    }
    for &inst in &derived {
        splitter.rejoin_at_uses(func, inst);
    }
    for inst in derived {
        func.replace(inst, ctx.poison(REFERENCE));
    }
}

/// The references that may not be the address of an object, with each but a phi after its operands.
fn derived_pointers(func: &Function) -> Vec<Inst> {
    let mut is_derived = SecondaryMap::<Inst, bool>::new();
    let mut pending: Vec<Inst> = func
        .insts_unordered()
        .filter(|&inst| matches!(func.op(inst), Op::PtrAdd { .. }))
        .collect();
    while let Some(inst) = pending.pop() {
        if func.ty(inst) == REFERENCE && !is_derived[inst] {
            is_derived[inst] = true;
            pending.extend(
                func.users(inst)
                    .filter(|&user| matches!(func.op(user), Op::Phi | Op::Select | Op::Freeze)),
            );
        }
    }
    let dominators = DomTree::new(func);
    let insts = dominators
        .reverse_postorder()
        .iter()
        .flat_map(|&block| func.insts(block));
    insts.filter(|&inst| is_derived[inst]).collect()
}

impl Splitter<'_> {
    fn parts_of(&self, value: Value) -> Parts {
        value.as_inst().and_then(|inst| self.parts[inst]).unwrap_or(Parts {
            base: value,
            offset: self.ctx.int(Type::I64, 0),
        })
    }

    fn split(&self, func: &mut Function, inst: Inst) -> Parts {
        if func.op(inst) == Op::Phi {
            let block = func.block_of(inst);
            return Parts {
                base: func.add_phi(block, REFERENCE).into(),
                offset: func.add_phi(block, Type::I64).into(),
            };
        }
        let operands = func.operands(inst).to_vec();
        let op = func.op(inst);
        let mut cursor = Cursor::before(func, self.ctx, inst);
        match (op, &operands[..]) {
            (Op::PtrAdd { scale }, &[pointer, index]) => {
                let Parts { base, offset } = self.parts_of(pointer);
                let steps = cursor.resize(index, Type::I64, true);
                let distance = cursor.binary_const(BinaryOp::Mul, steps, scale.into());
                let offset = cursor.binary(BinaryOp::Add, offset, distance);
                Parts { base, offset }
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                let (if_true, if_false) = (self.parts_of(if_true), self.parts_of(if_false));
                Parts {
                    base: cursor.select(condition, if_true.base, if_false.base),
                    offset: cursor.select(condition, if_true.offset, if_false.offset),
                }
            }
            _ => {
                let Parts { base, offset } = self.parts_of(operands[0]);
                Parts {
                    base: cursor.freeze(base),
                    offset: cursor.freeze(offset),
                }
            }
        }
    }

    fn fill_phis(&self, func: &mut Function, phi: Inst) {
        let phis = self.parts_of(phi.into());
        for position in 0..func.operands(phi).len() {
            let incoming = self.parts_of(func.operand(phi, position));
            for (part, value) in [(phis.base, incoming.base), (phis.offset, incoming.offset)] {
                func.set_operand(part.as_inst().expect("the parts of a phi are phis"), position, value);
            }
        }
    }

    fn rejoin_at_uses(&self, func: &mut Function, inst: Inst) {
        let Parts { base, offset } = self.parts_of(inst.into());
        let sites: Vec<Use> = func.uses(inst).filter(|site| self.parts[site.user].is_none()).collect();
        for site in sites {
            let pointer = Cursor::before(func, self.ctx, site.user).ptr_add(base, offset, 1, Flags::empty());
            func.set_operand(site.user, site.index, pointer);
        }
    }
}
