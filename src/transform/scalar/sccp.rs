//! Sparse conditional constant propagation (Wegman and Zadeck, 1991).
//!
//! ```text
//! loop:
//!   %on = phi i1 [ false, %entry ], [ %on, %skip ], [ true, %set ]    =>  loop:
//!   br i1 %on, label %set, label %skip                                      br label %skip
//! ```
//!
//! It supposes that no edge runs and no value varies until shown otherwise. So it finds the constants that are only
//! constant because they are so round a loop, which [`simplify`](crate::transform::simplify) cannot see. `undef` counts as a
//! constant like any other, and a branch on it may go anywhere.
//!
//! A value falls at most twice, from unseen to constant to varying, and a phi meets only the input that fell. So the
//! cost is linear.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::analysis::Scratch;
use crate::ir::{BinaryOp, Block, Context, Edge, Function, Inst, Op, Type, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::simplify::simplify_to_value;
use crate::transform::utils::dead::{erase_if_dead, remove_unreachable_blocks};
use crate::transform::utils::edges::{fold_to_jump, way_taken};

/// The pass `sccp`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sccp {}

/// The lattice, from top to bottom.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Unseen,
    Constant(Value),
    Varying,
}

/// Which edges out of a block can run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exits {
    Unreached,
    None,
    One(usize),
    All,
}

#[derive(Default)]
struct Solver {
    levels: Vec<Level>,
    exits: Vec<Exits>,
    /// The values that have come to vary, and whose users have yet to hear of it.
    fallen: Vec<Inst>,
    /// The edges that have been found to run, and have yet to be followed.
    opened: Vec<Edge>,
}

impl FunctionPass for Sccp {
    fn name(&self) -> &'static str {
        "sccp"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let ctx = cx.ctx;
        let mut solver = Scratch::<Solver>::take();
        solver.solve(ctx, func);
        let graph_before = func.revision().cfg;
        let mut replaced = SmallVec::<[Inst; 16]>::new();
        for (index, &level) in solver.levels.iter().enumerate() {
            if let Level::Constant(constant) = level {
                func.replace_uses(Inst::new(index), constant);
                replaced.push(Inst::new(index));
            }
        }
        for (index, &exits) in solver.exits.iter().enumerate() {
            let block = Block::new(index);
            if let Exits::One(way) = exits {
                fold_to_jump(ctx, func, block, func.succs(block)[way]);
            }
        }
        if func.revision().cfg != graph_before {
            remove_unreachable_blocks(func);
        }
        cx.count("constants found", replaced.len());
        for inst in replaced {
            erase_if_dead(ctx, func, inst);
        }
    }
}

impl Solver {
    fn solve(&mut self, ctx: &Context, func: &Function) {
        self.levels.clear();
        self.levels.resize(func.inst_capacity(), Level::Unseen);
        self.exits.clear();
        self.exits.resize(func.block_capacity(), Exits::Unreached);
        self.reach(ctx, func, func.entry());
        loop {
            if let Some(inst) = self.fallen.pop() {
                self.tell_users(ctx, func, inst);
            } else if let Some(edge) = self.opened.pop() {
                self.follow(ctx, func, edge);
            } else {
                return;
            }
        }
    }

    fn tell_users(&mut self, ctx: &Context, func: &Function, inst: Inst) {
        for site in func.uses(inst) {
            if self.levels[site.user.index()] == Level::Varying {
                continue;
            }
            let block = func.block_of(site.user);
            if func.op(site.user) == Op::Phi {
                if self.can_run(func.pred_edge(block, site.index)) {
                    self.lower(site.user, self.level(inst.into()));
                }
            } else if self.exits[block.index()] != Exits::Unreached {
                self.visit(ctx, func, site.user);
            }
        }
    }

    fn follow(&mut self, ctx: &Context, func: &Function, edge: Edge) {
        let (block, pred_index) = func.edge_target(edge);
        for phi in func.phis(block) {
            self.lower(phi, self.level(func.operand(phi, pred_index)));
        }
        self.reach(ctx, func, block);
    }

    fn reach(&mut self, ctx: &Context, func: &Function, block: Block) {
        if self.exits[block.index()] == Exits::Unreached {
            self.exits[block.index()] = Exits::None;
            for inst in func.body(block) {
                self.visit(ctx, func, inst);
            }
        }
    }

    fn can_run(&self, edge: Edge) -> bool {
        [Exits::All, Exits::One(edge.index)].contains(&self.exits[edge.from.index()])
    }

    #[inline]
    fn level(&self, value: Value) -> Level {
        match value.as_inst() {
            Some(inst) => self.levels[inst.index()],
            None if value.is_constant() => Level::Constant(value),
            None => Level::Varying,
        }
    }

    /// Meets the level of `inst` with `level`.
    #[inline]
    fn lower(&mut self, inst: Inst, level: Level) {
        let old = self.levels[inst.index()];
        if level != Level::Unseen && old != level && old != Level::Varying {
            self.levels[inst.index()] = if old == Level::Unseen { level } else { Level::Varying };
            // A value is first seen before any of its uses can run, so only a second fall has to be passed on.
            if old != Level::Unseen {
                self.fallen.push(inst);
            }
        }
    }

    fn visit(&mut self, ctx: &Context, func: &Function, inst: Inst) {
        let op = func.op(inst);
        if op.is_terminator() {
            self.open_exits(ctx, func, inst);
        }
        if func.ty(inst) != Type::VOID {
            let can_fold =
                op.is_pure() || matches!(op, Op::Load(_)) || !op.is_terminator() && func.intrinsic(ctx, inst).is_some();
            self.lower(
                inst,
                if can_fold {
                    self.evaluate(ctx, func, inst)
                } else {
                    Level::Varying
                },
            );
        }
    }

    fn evaluate(&self, ctx: &Context, func: &Function, inst: Inst) -> Level {
        let (op, operands) = (func.op(inst), func.operands(inst));
        let levels = || operands.iter().map(|&operand| self.level(operand));
        if op == Op::Select {
            match [0, 1, 2].map(|index| self.level(operands[index])) {
                [Level::Constant(Value::TRUE), side, _] | [Level::Constant(Value::FALSE), _, side] => return side,
                [Level::Varying, first, second] if first == second => return first,
                _ => {}
            }
        }
        let absorbs = |level| match (op, level) {
            (Op::Binary(BinaryOp::And | BinaryOp::Mul), Level::Constant(constant)) => ctx.is_zero(constant),
            (Op::Binary(BinaryOp::Or), Level::Constant(constant)) => ctx.as_i64(constant) == Some(-1),
            _ => false,
        };
        let mut constants = SmallVec::<[Value; 4]>::new();
        for level in levels() {
            match level {
                Level::Unseen => return Level::Unseen,
                Level::Varying => return levels().find(|&level| absorbs(level)).unwrap_or(Level::Varying),
                Level::Constant(constant) => constants.push(constant),
            }
        }
        simplify_to_value(func, ctx, op, func.flags(inst), func.ty(inst), &constants)
            .map_or(Level::Varying, Level::Constant)
    }

    fn open_exits(&mut self, ctx: &Context, func: &Function, end: Inst) {
        let (from, operands) = (func.block_of(end), func.operands(end));
        let exits = match (func.op(end), operands.first().map(|&selector| self.level(selector))) {
            (Op::Branch | Op::Switch, Some(Level::Unseen)) => return,
            (Op::Branch | Op::Switch, Some(Level::Constant(value))) if ctx.as_int(value).is_some() => {
                Exits::One(way_taken(func, end, value))
            }
            _ => Exits::All,
        };
        if std::mem::replace(&mut self.exits[from.index()], exits) != exits {
            let ways = if let Exits::One(way) = exits {
                way..way + 1
            } else {
                0..func.succs(from).len()
            };
            self.opened.extend(ways.map(|index| Edge { from, index }));
        }
    }
}
