//! Alias scopes of inlined code.
//!
//! A scope's promise holds within one run of the callee, so each copy gets scopes of its own. A `noalias` parameter
//! makes the same promise and would be lost, so it becomes a scope where the callee has a loop to gain from it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Attr, Constant, Context, Function, Inst, Md, MdKind, MdNode, MdOperand, MdSet, Op, Value};
use crate::transform::utils::clone::self_referring_node;
use crate::transform::utils::origins::for_each_origin;

/// The most `noalias` parameters of one callee that become scopes.
const MAX_PARAM_SCOPES: usize = 8;

#[derive(Default)]
pub(super) struct Scopes {
    /// The copy of each scope, list of scopes, and set of attachments with the parameters that it is based on.
    nodes: FxHashMap<Md, Md>,
    sets: FxHashMap<(MdSet, u8, u8), MdSet>,
    params: SmallVec<[(usize, Md); 4]>,
}

fn list_argument(ctx: &Context, list: Md) -> Value {
    ctx.intern_constant(Constant::Metadata(MdOperand::Node(list)))
}

impl Scopes {
    /// Makes a scope for each `noalias` parameter that is used, and gives the arguments that declare them.
    pub fn add_params(&mut self, ctx: &Context, callee: &Function) -> SmallVec<[Value; 4]> {
        let is_exclusive = |&position: &usize| {
            ctx.param_attrs(callee.global(), position).has(Attr::NoAlias) && callee.is_used(Value::arg(position))
        };
        let mut domain = None;
        for position in (0..callee.params().len()).filter(is_exclusive).take(MAX_PARAM_SCOPES) {
            let domain = *domain.get_or_insert_with(|| self_referring_node(ctx, std::iter::empty()));
            self.params.push((
                position,
                self_referring_node(ctx, std::iter::once(MdOperand::Node(domain))),
            ));
        }
        self.params
            .iter()
            .map(|param| list_argument(ctx, ctx.add_md(MdNode::tuple([MdOperand::Node(param.1)]))))
            .collect()
    }

    fn list(&mut self, ctx: &Context, list: Md) -> Md {
        if let Some(&known) = self.nodes.get(&list) {
            return known;
        }
        let mut copy = |scope| {
            *self
                .nodes
                .entry(scope)
                .or_insert_with(|| self_referring_node(ctx, ctx.md(scope).operands().skip(1)))
        };
        let scopes = ctx
            .md(list)
            .operands()
            .filter_map(MdOperand::as_node)
            .map(|scope| MdOperand::Node(copy(scope)));
        let new = ctx.add_md(MdNode::tuple(scopes));
        self.nodes.insert(list, new);
        new
    }

    /// The argument for the copy of a declaration of scopes.
    pub fn declaration(&mut self, ctx: &Context, argument: Value) -> Value {
        match ctx.constant(argument) {
            Some(Constant::Metadata(MdOperand::Node(list))) => list_argument(ctx, self.list(ctx, list)),
            _ => argument,
        }
    }

    /// The attachments for the copy of `inst`, which has `set`.
    pub fn attachments(&mut self, ctx: &Context, callee: &Function, inst: Inst, set: MdSet) -> MdSet {
        let (inside, outside) = self.relation(ctx, callee, inst);
        if (set, inside, outside) == (MdSet::EMPTY, 0, 0) {
            return set;
        }
        if let Some(&known) = self.sets.get(&(set, inside, outside)) {
            return known;
        }
        let mut new = set;
        for (kind, mask) in [(MdKind::AliasScope, inside), (MdKind::NoAlias, outside)] {
            let mut list = ctx.attachment(set, kind).map(|list| self.list(ctx, list));
            if mask != 0 {
                let added = self.params.iter().enumerate().filter(|entry| mask >> entry.0 & 1 != 0);
                let old = list.into_iter().flat_map(|list| ctx.md(list).operands());
                list = Some(ctx.add_md(MdNode::tuple(
                    old.chain(added.map(|(_, param)| MdOperand::Node(param.1))),
                )));
            }
            new = ctx.md_set_with(new, kind, list);
        }
        self.sets.insert((set, inside, outside), new);
        new
    }

    /// As masks, the parameters that a load or store is surely based on one of, and those that it surely is not.
    fn relation(&self, ctx: &Context, callee: &Function, inst: Inst) -> (u8, u8) {
        let Some(address) = callee.accessed_address(inst).filter(|_| !self.params.is_empty()) else {
            return (0, 0);
        };
        let mask = |holds: &dyn Fn(usize) -> bool| {
            self.params
                .iter()
                .rfold(0, |mask, param| mask << 1 | u8::from(holds(param.0)))
        };
        let (mut possible, mut only_params) = (0, true);
        let is_complete = for_each_origin(ctx, callee, address, |origin| {
            let own = mask(&|position| origin == Value::arg(position));
            only_params &= own != 0;
            possible |= match callee.definition(origin) {
                None | Some((Op::Alloca { .. }, _)) => own,
                // Only a parameter that is captured can come back from memory.
                Some((Op::Load(_), _)) => mask(&|position| !ctx.param_attrs(callee.global(), position).no_capture()),
                Some(_) => u8::MAX,
            };
        });
        if is_complete {
            (if only_params { possible } else { 0 }, mask(&|_| true) & !possible)
        } else {
            (0, 0)
        }
    }
}
