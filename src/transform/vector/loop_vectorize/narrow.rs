//! Computing in lanes of 16 bits what C has promoted to 32.
//!
//! ```text
//! (u8)((x * k + y * (255 - k)) >> 8)
//! ```
//!
//! Only the low bits of such a sum are wanted, and those depend only on the low bits of its terms. A comparison, or a
//! long shift to the right, needs its operands whole, and so they must be known to fit. Twice as many lanes then fill a
//! register. An expression is narrowed all the way from its truncation or comparison to its extensions, or else not at
//! all.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::graph::{Graph, Kind, NodeId};
use crate::analysis::value_facts::ValueFacts;
use crate::ir::{BinaryOp, CastOp, Function, Inst, IntPredicate, Intrinsic, Op, Type};
use crate::pass::PassContext;

const NARROW: Type = Type::I16;
const NARROW_BITS: u32 = 16;

/// Narrows what each truncation from 32 bits and each comparison of 32 bits is computed from, where that can be done.
pub(super) fn narrow_truncated(cx: &PassContext<'_>, func: &Function, graph: &mut Graph) {
    let is_live = graph.live_nodes();
    let mut narrower = Narrower {
        cx,
        func,
        graph,
        narrowed: FxHashMap::default(),
    };
    for id in narrower.graph.nodes.keys().filter(|id| is_live[id.index()]) {
        let node = &narrower.graph.nodes[id];
        if node.kind == Kind::Operation && node.ty == Type::I1 {
            if let Some(narrow) = narrower.narrow_condition(id) {
                narrower.graph.nodes[id] = narrower.graph.nodes[narrow].clone();
            }
            continue;
        }
        let (bits, cast) = match node.ty {
            Type::I8 => (8, CastOp::Trunc),
            Type::I16 => (16, CastOp::Bitcast),
            _ => continue,
        };
        if node.kind != Kind::Operation || func.op(node.inst) != Op::Cast(CastOp::Trunc) {
            continue;
        }
        if let Some(narrow) = narrower.narrow(node.operands[0], bits) {
            let node = &mut narrower.graph.nodes[id];
            node.kind = Kind::Synthetic(Op::Cast(cast));
            node.operands[0] = narrow;
        }
    }
}

struct Narrower<'a> {
    cx: &'a PassContext<'a>,
    func: &'a Function,
    graph: &'a mut Graph,
    /// The answers of [`Self::narrow`], which bound its time.
    narrowed: FxHashMap<(NodeId, u32), Option<NodeId>>,
}

impl Narrower<'_> {
    /// A narrow node whose low `bits` are those of a node of 32 bits.
    fn narrow(&mut self, id: NodeId, bits: u32) -> Option<NodeId> {
        if let Some(&known) = self.narrowed.get(&(id, bits)) {
            return known;
        }
        let narrow = self.make_narrow(id, bits);
        self.narrowed.insert((id, bits), narrow);
        narrow
    }

    fn make_narrow(&mut self, id: NodeId, bits: u32) -> Option<NodeId> {
        use BinaryOp::*;
        let node = self.graph.nodes[id].clone();
        let op = match node.kind {
            _ if node.ty != Type::I32 || node.is_partial => return None,
            Kind::Invariant(value) => {
                return Some(match self.cx.ctx.as_i64(value) {
                    Some(number) => self.graph.add(
                        Kind::Invariant(self.cx.ctx.int(NARROW, number.into())),
                        NARROW,
                        &[],
                        node.inst,
                    ),
                    None => self.add(Op::Cast(CastOp::Trunc), NARROW, &[id], id),
                });
            }
            Kind::Operation => self.func.op(node.inst),
            Kind::Synthetic(op @ Op::Select) => op,
            _ => return None,
        };
        let operands = match (op, &node.operands[..]) {
            (Op::Cast(CastOp::ZExt | CastOp::SExt), &[from]) if self.graph.nodes[from].ty == NARROW => {
                return Some(from);
            }
            (Op::Cast(CastOp::ZExt | CastOp::SExt), &[from]) => return Some(self.add(op, NARROW, &[from], id)),
            (Op::Binary(Add | Sub | Mul | And | Or | Xor), &[left, right]) => {
                [self.narrow(left, bits)?, self.narrow(right, bits)?]
            }
            (Op::Binary(shift @ (Shl | LShr | AShr)), &[left, amount]) => {
                return self.narrow_shift(id, shift, [left, amount], bits);
            }
            (Op::Binary(UDiv | URem), &[left, right]) if self.is_narrow_division(node.inst, [left, right]) => {
                [self.narrow(left, NARROW_BITS)?, self.narrow(right, NARROW_BITS)?]
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                let operands = [
                    self.narrow_condition(condition)?,
                    self.narrow(if_true, bits)?,
                    self.narrow(if_false, bits)?,
                ];
                return Some(self.add(op, NARROW, &operands, id));
            }
            (Op::Call(..), &[left, right]) => return self.narrow_min_max(id, [left, right]),
            _ => return None,
        };
        Some(self.add(op, NARROW, &operands, id))
    }

    fn narrow_shift(&mut self, id: NodeId, shift: BinaryOp, [left, amount]: [NodeId; 2], bits: u32) -> Option<NodeId> {
        let Kind::Invariant(constant) = self.graph.nodes[amount].kind else {
            return None;
        };
        let by = self.cx.ctx.as_u64(constant).filter(|&by| by < NARROW_BITS.into())? as u32;
        let (shift, wanted) = match shift {
            BinaryOp::Shl => (shift, bits),
            _ if bits + by <= NARROW_BITS => (BinaryOp::LShr, bits + by),
            _ if self.fits(left, false) => (BinaryOp::LShr, NARROW_BITS),
            BinaryOp::AShr if self.fits(left, true) => (shift, NARROW_BITS),
            _ => return None,
        };
        let operands = [self.narrow(left, wanted)?, self.narrow(amount, NARROW_BITS)?];
        Some(self.add(Op::Binary(shift), NARROW, &operands, id))
    }

    /// Only a constant divisor is sure not to be 0 in any lane.
    fn is_narrow_division(&self, division: Inst, operands: [NodeId; 2]) -> bool {
        let divisor = self.cx.ctx.as_u64(self.func.operand(division, 1));
        divisor > Some(0) && operands.iter().all(|&operand| self.fits(operand, false))
    }

    fn narrow_min_max(&mut self, id: NodeId, operands: [NodeId; 2]) -> Option<NodeId> {
        let predicate = match self.func.intrinsic(self.cx.ctx, self.graph.nodes[id].inst)? {
            Intrinsic::SMin => IntPredicate::Slt,
            Intrinsic::SMax => IntPredicate::Sgt,
            Intrinsic::UMin => IntPredicate::Ult,
            Intrinsic::UMax => IntPredicate::Ugt,
            _ => return None,
        };
        let takes_first = self.compare(id, predicate, operands)?;
        let compared = &self.graph.nodes[takes_first].operands;
        Some(self.add(Op::Select, NARROW, &[takes_first, compared[0], compared[1]], id))
    }

    /// A condition that needs no lanes of 32 bits, as far as can be seen.
    fn narrow_condition(&mut self, id: NodeId) -> Option<NodeId> {
        let node = &self.graph.nodes[id];
        match (node.kind, self.func.op(node.inst), &node.operands[..]) {
            (Kind::Operation, Op::ICmp(predicate), &[left, right]) if self.graph.nodes[left].ty == Type::I32 => {
                self.compare(id, predicate, [left, right])
            }
            _ => Some(id),
        }
    }

    fn compare(&mut self, id: NodeId, predicate: IntPredicate, operands: [NodeId; 2]) -> Option<NodeId> {
        let [left, right] = [
            self.narrow(operands[0], NARROW_BITS)?,
            self.narrow(operands[1], NARROW_BITS)?,
        ];
        let predicate = if operands.iter().all(|&it| self.fits(it, true)) {
            // Numbers that are not negative have one order, and the signed comparison is the cheaper.
            if operands.iter().all(|&it| self.fits(it, false)) {
                predicate.signed()
            } else {
                predicate
            }
        } else if operands.iter().all(|&it| self.fits(it, false)) {
            predicate.unsigned()
        } else {
            return None;
        };
        Some(self.add(Op::ICmp(predicate), Type::I1, &[left, right], id))
    }

    /// Whether a node is its own low bits, extended, in each lane whose iteration computes it.
    fn fits(&self, id: NodeId, signed: bool) -> bool {
        let node = &self.graph.nodes[id];
        let value = match node.kind {
            Kind::Invariant(value) => value,
            Kind::Operation => node.inst.into(),
            Kind::Synthetic(Op::Select)
                if self.func.op(node.inst) == Op::Select && self.func.ty(node.inst) == node.ty =>
            {
                node.inst.into()
            }
            _ => return false,
        };
        let Some(facts) = self.cx.get::<ValueFacts>(self.func).int(self.cx.ctx, self.func, value) else {
            return false;
        };
        if signed {
            i16::try_from(facts.signed_min()).is_ok() && i16::try_from(facts.signed_max()).is_ok()
        } else {
            u16::try_from(facts.unsigned_max()).is_ok()
        }
    }

    /// A new operation that does the work of the node `of`.
    fn add(&mut self, op: Op, ty: Type, operands: &[NodeId], of: NodeId) -> NodeId {
        self.graph
            .add(Kind::Synthetic(op), ty, operands, self.graph.nodes[of].inst)
    }
}
