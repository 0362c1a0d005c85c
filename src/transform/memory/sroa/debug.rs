//! The source variables that live in slots, and where the debugger finds them once the slots are gone.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{
    Context, DebugKind, DebugLocation, DebugRecord, Function, Inst, Md, MdNode, MdOperand, RecordId, Str, Type,
};

/// How many typedefs and qualifiers are looked through for a variable's size.
const MAX_TYPE_DEPTH: usize = 32;

/// How many variables that share a slot are followed through any number of its stores.
const FEW_VARIABLES: usize = 8;
/// How many records one slot may give rise to, if it has more variables than that. The rest show as optimised out.
const MAX_RECORDS: usize = 256;

struct Declaration {
    id: RecordId,
    record: DebugRecord,
}

/// The `#dbg_declare` records of each slot.
pub(super) struct Variables {
    by_slot: FxHashMap<Inst, SmallVec<[Declaration; 1]>>,
}

impl Variables {
    pub fn collect(ctx: &Context, func: &Function) -> Self {
        let mut slots = FxHashMap::<Inst, SmallVec<_>>::default();
        if func.has_debug_records() {
            for (id, record) in func.all_insts().flat_map(|inst| func.debug_records(inst)) {
                if let (DebugKind::Declare, &DebugLocation::Single(address)) = (record.kind, &record.values)
                    && let Some(slot) = func.debug_value(ctx, address).as_inst()
                {
                    slots.entry(slot).or_default().push(Declaration {
                        id,
                        record: record.clone(),
                    });
                }
            }
        }
        Self { by_slot: slots }
    }

    /// Says that `piece` now holds `len` bytes of `slot` from `offset` on.
    pub fn declare_piece(
        &mut self,
        ctx: &Context,
        func: &mut Function,
        slot: Inst,
        piece: Inst,
        offset: u64,
        len: u64,
    ) {
        let Some(declarations) = self.by_slot.get(&slot) else {
            return;
        };
        let mut pieces = SmallVec::new();
        for whole in declarations.iter().take(MAX_RECORDS) {
            let Some(expression) = fragment(ctx, &whole.record, offset, len) else {
                continue;
            };
            let values = DebugLocation::Single(piece.into());
            let record = DebugRecord {
                values,
                expression: Some(expression),
                ..whole.record.clone()
            };
            func.add_debug_record(piece, record.clone());
            pieces.extend(
                func.debug_records(piece)
                    .last()
                    .map(|(id, _)| Declaration { id, record }),
            );
        }
        self.by_slot.insert(piece, pieces);
    }

    /// Removes the declarations of a slot, and gives them.
    pub fn forget(&mut self, func: &mut Function, slot: Inst) -> SmallVec<[DebugRecord; 1]> {
        let declarations = if self.by_slot.is_empty() {
            None
        } else {
            self.by_slot.remove(&slot)
        };
        let remove = |declaration: Declaration| {
            func.remove_debug_record(declaration.id);
            declaration.record
        };
        declarations.into_iter().flatten().map(remove).collect()
    }

    /// Replaces the declarations of a promoted slot by the value at each of its stores and phis.
    pub fn follow_values(
        &mut self,
        ctx: &Context,
        func: &mut Function,
        slot: Inst,
        ty: Type,
        stores: &[Inst],
        phis: &[Inst],
    ) {
        if self.by_slot.is_empty() {
            return;
        }
        let followed = FEW_VARIABLES.max(MAX_RECORDS / (stores.len() + phis.len()).max(1));
        for declared in self.forget(func, slot).into_iter().take(followed) {
            // A slot that held the variable's address gives way to that address.
            let is_indirect = declared
                .expression
                .is_some_and(|node| is_op(ctx, ctx.md(node).operand(0), "DW_OP_deref"));
            let expression = match ctx.store_size(ty) {
                Some(len) if !is_indirect => fragment(ctx, &declared, 0, len),
                _ => declared.expression,
            };
            let stored: SmallVec<[_; 8]> = stores.iter().map(|&store| (store, func.operand(store, 0))).collect();
            for (at, value) in stored.into_iter().chain(phis.iter().map(|&phi| (phi, phi.into()))) {
                if expression.is_some() {
                    let values = DebugLocation::Single(value);
                    func.add_debug_record(
                        at,
                        DebugRecord {
                            kind: DebugKind::Value,
                            values,
                            expression,
                            ..declared.clone()
                        },
                    );
                }
            }
        }
    }
}

fn is_op(ctx: &Context, operand: MdOperand, name: &str) -> bool {
    matches!(operand, MdOperand::Text(text) if ctx.bytes(text) == name.as_bytes())
}

fn number(operand: MdOperand) -> Option<u64> {
    if let MdOperand::Number(number) = operand {
        Some(number.into())
    } else {
        None
    }
}

/// The size of a variable in bits.
fn variable_bits(ctx: &Context, variable: Md) -> Option<u64> {
    let types = std::iter::successors(ctx.md(variable).field(ctx, "type").as_node(), |&ty| {
        ctx.md(ty).field(ctx, "baseType").as_node()
    });
    types
        .take(MAX_TYPE_DEPTH)
        .find_map(|ty| number(ctx.md(ty).field(ctx, "size")))
}

/// The expression for `len` bytes at `offset` of a declared slot. None if they hold nothing of the variable, or the
/// declaration is not understood.
fn fragment(ctx: &Context, declared: &DebugRecord, offset: u64, len: u64) -> Option<Md> {
    let (node, whole) = (ctx.md(declared.expression?), variable_bits(ctx, declared.variable));
    let (base, bits) = match node.fields[..] {
        [] => (0, whole.unwrap_or(8 * (offset + len))),
        [(_, op), (_, base), (_, bits)] if is_op(ctx, op, "DW_OP_LLVM_fragment") => (number(base)?, number(bits)?),
        _ => return None,
    };
    let covered = bits.checked_sub(8 * offset).filter(|&rest| rest > 0)?.min(8 * len);
    if covered == bits {
        return declared.expression;
    }
    let [start, covered] = [base + 8 * offset, covered].map(|bits| u32::try_from(bits).ok().map(MdOperand::Number));
    let operands = [MdOperand::Text(ctx.string("DW_OP_LLVM_fragment")), start?, covered?];
    Some(ctx.add_md(MdNode {
        distinct: false,
        kind: node.kind,
        fields: operands.map(|op| (Str::EMPTY, op)).into(),
    }))
}
