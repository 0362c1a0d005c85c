//! Recognising reductions: values that combine in an order that does not matter, so that each lane can gather its own.

use smallvec::SmallVec;

use super::carried::{Nodes, Recognizer};
use super::graph::{Combiner, Kind, NodeId, Role};
use crate::ir::{BinaryOp, CastOp, Context, Flags, Intrinsic, Op, Type, Value};

impl Combiner {
    /// The value that changes no result.
    pub fn identity(self, ctx: &Context, ty: Type) -> Value {
        let least_signed = || -1 << (ty.int_width().unwrap_or(1) - 1);
        let float = |number: f32| {
            if ty == Type::F32 {
                ctx.f32(number)
            } else {
                ctx.f64(number.into())
            }
        };
        match self {
            Self::Binary(BinaryOp::Mul) => ctx.int(ty, 1),
            Self::Binary(BinaryOp::FMul) => float(1.0),
            Self::Binary(BinaryOp::FAdd) => float(-0.0),
            Self::Binary(BinaryOp::And) | Self::MinMax(Intrinsic::UMin) => ctx.int(ty, -1),
            Self::MinMax(Intrinsic::SMax) => ctx.int(ty, least_signed()),
            Self::MinMax(Intrinsic::SMin) => ctx.int(ty, !least_signed()),
            Self::MinMax(Intrinsic::MinNum | Intrinsic::MaxNum) => float(f32::NAN),
            _ => ctx.zero(ty),
        }
    }
}

impl Recognizer<'_> {
    /// How a node takes something into the partial result that is its operand `index`.
    fn combiner(&self, node: NodeId, index: usize) -> Option<Combiner> {
        use BinaryOp::*;
        use Intrinsic::*;
        let may_reorder = self.flags(node).contains(Flags::REASSOC);
        match (self.op(node)?, self.intrinsic(node)) {
            (Op::Binary(op @ (Add | Mul | And | Or | Xor)), _) => Some(Combiner::Binary(op)),
            (Op::Binary(Sub), _) if index == 0 => Some(Combiner::Binary(Add)),
            (Op::Binary(op @ (FAdd | FMul)), _) if may_reorder => Some(Combiner::Binary(op)),
            (Op::Binary(FSub), _) if may_reorder && index == 0 => Some(Combiner::Binary(FAdd)),
            (_, Some(FMulAdd)) if may_reorder && index == 2 => Some(Combiner::Binary(FAdd)),
            (_, Some(known @ (SMin | SMax | UMin | UMax | MinNum | MaxNum))) => Some(Combiner::MinMax(known)),
            (Op::Select, _) => self
                .logical_operation(node)
                .filter(|&(_, at)| index == 0 || index == at)
                .map(|(op, _)| Combiner::Binary(op)),
            _ => None,
        }
    }

    /// The `and` or `or` that a `select` of booleans is, and which of its arms is the second operand.
    fn logical_operation(&self, select: NodeId) -> Option<(BinaryOp, usize)> {
        let is =
            |arm: usize, truth| self.graph.nodes[self.graph.nodes[select].operands[arm]].kind == Kind::Invariant(truth);
        if is(1, Value::TRUE) {
            return Some((BinaryOp::Or, 2));
        }
        is(2, Value::FALSE).then_some((BinaryOp::And, 1))
    }

    /// Makes a carried value a reduction if each of its dependents takes something into one other, or chooses between
    /// two.
    pub fn try_reduction(&mut self, position: usize) {
        let members = self.dependents(&[self.graph.carried[position].node]);
        let mut combiner = None;
        let mut logical = Nodes::new();
        for &member in &members[1..] {
            let operands = &self.graph.nodes[member].operands;
            let partial: SmallVec<[usize; 3]> = (0..operands.len())
                .filter(|&it| members.contains(&operands[it]))
                .collect();
            let is_select = self.op(member) == Some(Op::Select);
            let own = match partial[..] {
                [1, 2] if is_select => continue,
                [index] => self.combiner(member, index),
                _ => None,
            };
            if own.is_none() || combiner.is_some_and(|combiner| Some(combiner) != own) {
                return;
            }
            combiner = own;
            logical.extend(is_select.then_some(member));
        }
        let Some(combiner) = combiner.filter(|_| self.is_private(&members, &[position])) else {
            return;
        };
        self.graph.carried[position].role = Role::Reduction(combiner);
        for &member in &members {
            self.graph.nodes[member].is_partial = true;
        }
        self.to_mask.extend(members);
        // A `select` hides the poison in one operand once the other has decided, but another lane has not seen that.
        for select in logical {
            let (op, second) = self.logical_operation(select).expect("its combiner said so");
            let node = &self.graph.nodes[select];
            let (inst, operands) = (node.inst, [node.operands[0], node.operands[second]]);
            let frozen = operands.map(|it| match self.graph.nodes[it].is_partial {
                true => it,
                false => self.graph.add(Kind::Synthetic(Op::Freeze), Type::I1, &[it], inst),
            });
            self.graph.nodes[select].kind = Kind::Synthetic(Op::Binary(op));
            self.graph.nodes[select].operands = frozen[..].into();
        }
    }

    /// Turns `c ? sum + x : sum` into `sum + (c ? x : 0)`. That choice is a plain `and`, is made on narrow lanes if `x`
    /// has been extended, and no longer keeps the next iteration waiting.
    pub fn mask_term(&mut self, choice: NodeId) {
        use BinaryOp::{Add, Or, Sub, Xor};
        let nodes = &self.graph.nodes;
        let (Some(Op::Select), &[condition, if_true, if_false]) = (self.op(choice), &nodes[choice].operands[..]) else {
            return;
        };
        let is_taken_if = nodes[if_true].operands.contains(&if_false);
        let (step, sum) = if is_taken_if {
            (if_true, if_false)
        } else {
            (if_false, if_true)
        };
        let (op, mut term) = match (self.op(step), &nodes[step].operands[..]) {
            _ if nodes[choice].ty == Type::I1 || !nodes[sum].is_partial => return,
            (Some(op @ Op::Binary(Add | Sub | Or | Xor)), &[left, term]) if left == sum => (op, term),
            (Some(op @ Op::Binary(Add | Or | Xor)), &[term, right]) if right == sum => (op, term),
            _ => return,
        };
        let (ty, inst) = (nodes[choice].ty, nodes[choice].inst);
        let extension = self
            .op(term)
            .filter(|op| matches!(op, Op::Cast(CastOp::ZExt | CastOp::SExt)));
        if extension.is_some() {
            term = nodes[term].operands[0];
        }
        let term_type = nodes[term].ty;
        // A load under the same mask has its zeros already.
        let is_masked =
            is_taken_if && matches!(nodes[term].kind, Kind::Load(_)) && nodes[term].operands[..] == [condition];
        let mut masked = term;
        if !is_masked {
            let zero = Kind::Invariant(self.ctx.zero(term_type));
            let zero = self.graph.add(zero, term_type, &[], inst);
            let arms = if is_taken_if {
                [condition, term, zero]
            } else {
                [condition, zero, term]
            };
            masked = self.graph.add(Kind::Synthetic(Op::Select), term_type, &arms, inst);
        }
        if let Some(extension) = extension {
            masked = self.graph.add(Kind::Synthetic(extension), ty, &[masked], inst);
        }
        self.graph.spelt_out.push(self.graph.nodes[step].inst);
        let node = &mut self.graph.nodes[choice];
        node.kind = Kind::Synthetic(op);
        node.operands = [sum, masked][..].into();
    }
}
