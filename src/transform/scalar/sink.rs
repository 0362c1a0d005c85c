//! `sink`: moves a load or a computation into the one branch that uses it.
//!
//! ```text
//!   %v = load i32, ptr %p                  br i1 %c, label %then, label %else
//!   br i1 %c, label %then, label %else   then:
//! then:                              =>    %v = load i32, ptr %p
//!   ret i32 %v                             ret i32 %v
//! ```
//!
//! An instruction goes to the start of a successor that only its block leads to, if all its users lie below that. So it
//! runs no more often than before. A load passes a write only where [`may_move`] allows it.
//! Each block is scanned once, from its
//! end, and an instruction with many users, or that has moved a few times already, stays.
//!
//! First, a branch on a short-circuit `a || b` or `a && b` becomes two again, where the work that only `b` needs costs
//! more than the target lets run needlessly.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::analysis::alias::AliasAnalysis;
use crate::analysis::cost::CostModel;
use crate::analysis::motion::may_move;
use crate::analysis::value_facts::is_never_poison;
use crate::ir::{Block, Context, Cursor, DomTree, Edge, Function, Inst, MdKind, Op, Position, Value};
use crate::pass::{FunctionPass, PassContext};

/// The most users of an instruction that moves.
const USE_BUDGET: usize = 8;
/// How many blocks one instruction may pass.
const MAX_MOVES: u8 = 4;

/// How many instructions are counted towards the cost of a second test.
const TEST_BUDGET: usize = 12;

/// The pass. It counts `sunk` instructions and `tests split`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sink {}

impl FunctionPass for Sink {
    fn name(&self) -> &'static str {
        "sink"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        if func.block_count() < 3 {
            return;
        }
        let is_costly = |&block: &Block| has_costly_second_test(cx, func, block);
        for block in func.blocks().filter(is_costly).collect::<Vec<_>>() {
            split_tests(cx.ctx, func, block);
            cx.count("tests split", 1);
        }
        let mut sinker = Sinker {
            cx,
            dom: &cx.get(func),
            alias: &cx.get(func),
            moves: SecondaryMap::new(),
            sunk: 0,
        };
        for &block in sinker.dom.reverse_postorder() {
            sinker.sink_from(func, block);
        }
        cx.count("sunk", sinker.sunk);
    }
}

struct Sinker<'a> {
    cx: &'a PassContext<'a>,
    dom: &'a DomTree,
    alias: &'a AliasAnalysis,
    /// How many blocks each instruction has passed.
    moves: SecondaryMap<Inst, u8>,
    sunk: usize,
}

impl Sinker<'_> {
    fn sink_from(&mut self, func: &mut Function, block: Block) {
        let end = func.terminator(block);
        if !matches!(func.op(end), Op::Branch | Op::Switch) {
            return;
        }
        let mut next = func.prev_inst(end);
        while let Some(inst) = next {
            next = func.prev_inst(inst);
            let is_load = matches!(func.op(inst), Op::Load(_));
            if !is_load && !func.op(inst).is_pure() || self.moves[inst] == MAX_MOVES {
                continue;
            }
            let Some(to) = only_branch(func, self.dom, inst).map(Position::Start) else {
                continue;
            };
            if is_load && may_move(self.cx.ctx, func, self.dom, self.alias, inst, to).is_err() {
                continue;
            }
            func.move_to(inst, to);
            self.moves[inst] += 1;
            self.sunk += 1;
        }
    }
}

/// The successor, with no other way in, that dominates every use of `inst`.
fn only_branch(func: &Function, dom: &DomTree, inst: Inst) -> Option<Block> {
    let block = func.block_of(inst);
    let first = Some(func.block_of_use(func.uses(inst).next()?)).filter(|&first| first != block)?;
    let near = std::iter::successors(Some(first), |&below| dom.idom(below)).take(USE_BUDGET);
    let to = near
        .take_while(|&above| above != block)
        .find(|&above| func.single_pred(above) == Some(block))?;
    let is_below = |(count, site)| count < USE_BUDGET && dom.dominates(to, func.block_of_use(site));
    func.uses(inst).enumerate().all(is_below).then_some(to)
}

/// Whether `block` branches on a short-circuit condition whose second half is better not computed in vain.
fn has_costly_second_test(cx: &PassContext<'_>, func: &Function, block: Block) -> bool {
    let private = |value: Value| {
        value
            .as_inst()
            .filter(|&inst| func.block_of(inst) == block && func.single_use(inst).is_some())
    };
    let branch = func.terminator(block);
    let Some((Op::Branch, &[condition])) = func.definition(branch.into()) else {
        return false;
    };
    let Some((Op::Select, &[_, Value::TRUE, second] | &[_, second, Value::FALSE])) = func.definition(condition) else {
        return false;
    };
    let mut needed: SmallVec<[Inst; TEST_BUDGET]> = private(condition).and(private(second)).into_iter().collect();
    let mut cost = 0;
    for _ in 0..TEST_BUDGET {
        let Some(inst) = needed.pop() else { break };
        if func.op(inst).is_pure() || matches!(func.op(inst), Op::Load(_)) {
            cost += CostModel::new(cx).time(func, inst);
            needed.extend(func.operands(inst).iter().filter_map(|&operand| private(operand)));
        }
    }
    // What is known of the whole condition says nothing of its halves.
    let is_plain = [MdKind::Prof, MdKind::Unpredictable]
        .iter()
        .all(|&kind| func.attachment(cx.ctx, branch, kind).is_none());
    cost > cx.target.tuning().speculation_cost && is_plain && func.succs(block)[0] != func.succs(block)[1]
}

/// Makes the branch of `block`, which is on a short-circuit condition, test the first half and a new block the second.
fn split_tests(ctx: &Context, func: &mut Function, block: Block) {
    let branch = func.terminator(block);
    let condition = func.operand(branch, 0);
    let Some((_, &[first, if_true, if_false])) = func.definition(condition) else {
        return;
    };
    let (second, decided) = if if_true == Value::TRUE {
        (if_false, 0)
    } else {
        (if_true, 1)
    };
    // To choose by `undef` is defined, and to branch on it is not.
    let first = if is_never_poison(ctx, func, first) {
        first
    } else {
        Cursor::before(func, ctx, branch).freeze(first)
    };
    func.set_operand(branch, 0, second);
    if let Some(select) = condition.as_inst() {
        func.erase(select);
    }
    let rest = func.split_block(branch);
    let (shared, old_slot) = func.edge_target(Edge {
        from: rest,
        index: decided,
    });
    let succs = if decided == 0 { [shared, rest] } else { [rest, shared] };
    let early = func.set_branch(block, first, succs[0], succs[1]);
    func.copy_details(branch, early);
    let (_, new_slot) = func.edge_target(Edge {
        from: block,
        index: decided,
    });
    func.copy_phi_values(shared, old_slot, new_slot);
}
