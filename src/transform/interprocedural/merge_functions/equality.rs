//! Whether two functions are the same, but for names and debug information.

use std::hash::{Hash, Hasher};

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHasher};

use crate::ir::{Block, Constant, Context, Edge, Function, Inst, Md, MdKind, MdName, MdOperand, Op, Value, ValueKind};

/// A number that equal functions share. It follows from handles, so it may decide nothing but which are compared.
pub(super) fn fingerprint(ctx: &Context, func: &Function) -> u64 {
    let mut hasher = FxHasher::default();
    ctx.function_signature(func.global()).hash(&mut hasher);
    for inst in func.all_insts() {
        func.op(inst).hash(&mut hasher);
        // A phi's operands may come in any order.
        if func.op(inst) == Op::Phi {
            continue;
        }
        for &operand in func.operands(inst) {
            if operand.is_constant() && operand != func.global().into() && as_scopes(ctx, operand).is_none() {
                operand.hash(&mut hasher);
            }
        }
    }
    hasher.finish()
}

/// The list that an argument of `llvm.experimental.noalias.scope.decl` is.
fn as_scopes(ctx: &Context, value: Value) -> Option<Md> {
    match ctx.constant(value)? {
        Constant::Metadata(MdOperand::Node(list)) => Some(list),
        _ => None,
    }
}

pub(super) fn are_equal(ctx: &Context, ours: &Function, theirs: &Function) -> bool {
    let sizes = |func: &Function| (func.inst_count(), func.block_count());
    let placement = |func: &Function| {
        let symbol = ctx.symbol(func.global());
        let decl = symbol
            .as_function()
            .map(|decl| (decl.signature, decl.personality, decl.gc));
        (
            decl,
            symbol.section,
            symbol.partition,
            symbol.align,
            symbol.address_space,
        )
    };
    if sizes(ours) != sizes(theirs) || placement(ours) != placement(theirs) {
        return false;
    }
    let mut comparison = Comparison {
        ctx,
        ours,
        theirs,
        insts: SecondaryMap::new(),
        blocks: SecondaryMap::new(),
        scopes: FxHashMap::default(),
        scopes_back: FxHashMap::default(),
    };
    let pairs = || ours.all_insts().zip(theirs.all_insts());
    for (our, their) in pairs() {
        comparison.insts[our] = Some(their);
    }
    for (our, their) in ours.blocks().zip(theirs.blocks()) {
        comparison.blocks[our] = Some(their);
    }
    pairs().all(|(our, their)| comparison.same_inst(our, their))
}

/// Two functions, with the instructions and blocks that stand in the same places paired off.
struct Comparison<'a> {
    ctx: &'a Context,
    ours: &'a Function,
    theirs: &'a Function,
    insts: SecondaryMap<Inst, Option<Inst>>,
    blocks: SecondaryMap<Block, Option<Block>>,
    /// Each function has alias scopes of its own, which must pair off one to one.
    scopes: FxHashMap<Md, Md>,
    scopes_back: FxHashMap<Md, Md>,
}

impl Comparison<'_> {
    fn same_inst(&mut self, our: Inst, their: Inst) -> bool {
        let (ours, theirs) = (self.ours, self.theirs);
        let shape = |func: &Function, inst| {
            (
                func.op(inst),
                func.ty(inst),
                func.flags(inst),
                func.operands(inst).len(),
            )
        };
        if shape(ours, our) != shape(theirs, their) || !self.same_attachments(our, their) {
            return false;
        }
        if ours.op(our) == Op::Phi {
            return self.same_incoming(our, their);
        }
        if ours.op(our).is_terminator() {
            let our_succs = ours.succs(ours.block_of(our)).iter().map(|&succ| self.blocks[succ]);
            if !our_succs.eq(theirs.succs(theirs.block_of(their)).iter().copied().map(Some)) {
                return false;
            }
        }
        let calls_itself = |func: &Function, inst| {
            func.op(inst).signature().is_some() && func.operand(inst, 0) == func.global().into()
        };
        let skipped = usize::from(calls_itself(ours, our) && calls_itself(theirs, their));
        let mut operands = ours.operands(our).iter().zip(theirs.operands(their)).skip(skipped);
        operands.all(|(&our, &their)| self.same_value(our, their))
    }

    fn same_incoming(&mut self, our: Inst, their: Inst) -> bool {
        let (ours, theirs) = (self.ours, self.theirs);
        ours.operands(our).iter().enumerate().all(|(position, &value)| {
            let Edge { from, index } = ours.pred_edge(ours.block_of(our), position);
            let Some(from) =
                self.blocks[from].filter(|&from| theirs.succs(from).get(index) == Some(&theirs.block_of(their)))
            else {
                return false;
            };
            let (_, position) = theirs.edge_target(Edge { from, index });
            self.same_value(value, theirs.operand(their, position))
        })
    }

    fn same_value(&mut self, our: Value, their: Value) -> bool {
        match our.kind() {
            ValueKind::Inst(inst) => their.as_inst().is_some_and(|their| self.insts[inst] == Some(their)),
            ValueKind::Constant if their.is_constant() => {
                match (as_scopes(self.ctx, our), as_scopes(self.ctx, their)) {
                    (Some(our), Some(their)) => self.same_scopes(our, their),
                    _ => our == their,
                }
            }
            _ => our == their,
        }
    }

    fn same_attachments(&mut self, our: Inst, their: Inst) -> bool {
        let ctx = self.ctx;
        if self.ours.metadata(our) == Default::default() && self.theirs.metadata(their) == Default::default() {
            return true;
        }
        if !loop_properties(ctx, self.ours, our).eq(loop_properties(ctx, self.theirs, their)) {
            return false;
        }
        let mut theirs = other_attachments(ctx, self.theirs, their);
        let all_match = other_attachments(ctx, self.ours, our).all(|(name, our)| match theirs.next() {
            Some((other, their)) if other == name => match name {
                MdName::Known(MdKind::AliasScope | MdKind::NoAlias) => self.same_scopes(our, their),
                _ => our == their,
            },
            _ => false,
        });
        all_match && theirs.next().is_none()
    }

    /// Whether two lists hold scopes that pair off, in domains that do.
    fn same_scopes(&mut self, ours: Md, theirs: Md) -> bool {
        let ctx = self.ctx;
        let (ours, theirs) = (ctx.md(ours).operands(), ctx.md(theirs).operands());
        ours.len() == theirs.len()
            && ours.zip(theirs).all(|(our, their)| {
                let domain = |scope: MdOperand| {
                    scope
                        .as_node()
                        .map_or(MdOperand::Null, |scope| ctx.md(scope).operand(1))
                };
                self.pair_off(our, their) && self.pair_off(domain(our), domain(their))
            })
    }

    fn pair_off(&mut self, our: MdOperand, their: MdOperand) -> bool {
        let (MdOperand::Node(our), MdOperand::Node(their)) = (our, their) else {
            return our == their;
        };
        *self.scopes.entry(our).or_insert(their) == their && *self.scopes_back.entry(their).or_insert(our) == our
    }
}

/// What `!llvm.loop` says, without the node's own identity and its debug locations.
fn loop_properties<'a>(ctx: &'a Context, func: &Function, inst: Inst) -> impl Iterator<Item = MdOperand> + use<'a> {
    let operands = func
        .attachment(ctx, inst, MdKind::Loop)
        .into_iter()
        .flat_map(|node| ctx.md(node).operands().skip(1));
    operands.filter(|operand| {
        operand
            .as_node()
            .is_none_or(|node| ctx.bytes(ctx.md(node).kind) != b"DILocation")
    })
}

/// The attachments but for `!llvm.loop` and those that come with debug information.
fn other_attachments<'a>(
    ctx: &'a Context,
    func: &Function,
    inst: Inst,
) -> impl Iterator<Item = (MdName, Md)> + use<'a> {
    let all = ctx.attachments(func.metadata(inst)).iter().copied();
    all.filter(|&(name, _)| !matches!(ctx.md_name_bytes(name), b"llvm.loop" | b"DIAssignID" | b"heapallocsite"))
}
