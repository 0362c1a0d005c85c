//! Alias scopes of inlined code.
//!
//! A scope's promise holds within one run of the callee, so a copy gets scopes of its own if the caller has any that
//! they could meet. A `noalias` parameter makes the same promise and would be lost, so it becomes a scope where the
//! callee has a loop to gain from it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Attr, Constant, Context, Function, Inst, Md, MdKind, MdNode, MdOperand, MdSet, Op, Value};
use crate::transform::infer_attrs::may_be_kept;
use crate::transform::utils::clone::self_referring_node;
use crate::transform::utils::origins::for_each_origin;

/// A bit for each of [`Scopes::params`].
type ParamSet = u8;

/// A `noalias` parameter that has become a scope.
struct Param {
    value: Value,
    scope: Md,
    /// Whether the callee may store it, so that a load can give it back. `captures(none)` does not rule that out,
    /// as it speaks only of what is left once the callee returns.
    may_be_stored: bool,
}

/// How an access stands to the parameters.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Relation {
    /// Its address is surely based on one of these.
    inside: ParamSet,
    /// Its address is surely based on none of these.
    outside: ParamSet,
}

#[derive(Default)]
pub(super) struct Scopes {
    /// Whether the callee's scopes are replaced by new ones.
    renames: bool,
    /// The copy of each scope and list of scopes.
    nodes: FxHashMap<Md, Md>,
    sets: FxHashMap<(MdSet, Relation), MdSet>,
    params: SmallVec<[Param; 4]>,
}

fn list_argument(ctx: &Context, list: Md) -> Value {
    ctx.intern_constant(Constant::Metadata(MdOperand::Node(list)))
}

impl Scopes {
    pub fn new(renames: bool) -> Self {
        Self {
            renames,
            ..Self::default()
        }
    }

    /// Makes a scope for each `noalias` parameter that is used, and gives the arguments that declare them.
    pub fn add_params(&mut self, ctx: &Context, callee: &Function) -> SmallVec<[Value; 4]> {
        let is_exclusive = |&position: &usize| {
            ctx.param_attrs(callee.global(), position).has(Attr::NoAlias) && callee.is_used(Value::arg(position))
        };
        let mut domain = None;
        let mut declared = SmallVec::new();
        for position in (0..callee.params().len())
            .filter(is_exclusive)
            .take(ParamSet::BITS as usize)
        {
            let domain = *domain.get_or_insert_with(|| self_referring_node(ctx, []));
            let scope = self_referring_node(ctx, [MdOperand::Node(domain)]);
            let value = Value::arg(position);
            self.params.push(Param {
                value,
                scope,
                may_be_stored: may_be_kept(ctx, callee, value),
            });
            declared.push(list_argument(ctx, ctx.add_md(MdNode::tuple([MdOperand::Node(scope)]))));
        }
        declared
    }

    fn copy_list(&mut self, ctx: &Context, list: Md) -> Md {
        if !self.renames {
            return list;
        }
        if let Some(&known) = self.nodes.get(&list) {
            return known;
        }
        let mut scopes = SmallVec::<[MdOperand; 8]>::new();
        for scope in ctx.md(list).operands().filter_map(MdOperand::as_node) {
            let make_copy = || self_referring_node(ctx, ctx.md(scope).operands().skip(1));
            scopes.push(MdOperand::Node(*self.nodes.entry(scope).or_insert_with(make_copy)));
        }
        let new = ctx.add_md(MdNode::tuple(scopes));
        self.nodes.insert(list, new);
        new
    }

    /// The argument for the copy of a declaration of scopes.
    pub fn declaration(&mut self, ctx: &Context, argument: Value) -> Value {
        match ctx.constant(argument) {
            Some(Constant::Metadata(MdOperand::Node(list))) => list_argument(ctx, self.copy_list(ctx, list)),
            _ => argument,
        }
    }

    /// The attachments for the copy of `inst`, which has `set`.
    pub fn attachments(&mut self, ctx: &Context, callee: &Function, inst: Inst, set: MdSet) -> MdSet {
        let relation = self.relation(ctx, callee, inst);
        if (set == MdSet::EMPTY || !self.renames) && relation == Relation::default() {
            return set;
        }
        if let Some(&known) = self.sets.get(&(set, relation)) {
            return known;
        }
        let mut new = set;
        for (kind, added) in [
            (MdKind::AliasScope, relation.inside),
            (MdKind::NoAlias, relation.outside),
        ] {
            let mut list = ctx.attachment(set, kind).map(|list| self.copy_list(ctx, list));
            if added != 0 {
                let old = list.into_iter().flat_map(|list| ctx.md(list).operands());
                list = Some(ctx.add_md(MdNode::tuple(old.chain(self.scopes_of(added)))));
            }
            new = ctx.md_set_with(new, kind, list);
        }
        self.sets.insert((set, relation), new);
        new
    }

    fn scopes_of(&self, set: ParamSet) -> impl Iterator<Item = MdOperand> {
        let members = self
            .params
            .iter()
            .enumerate()
            .filter(move |(bit, _)| set >> bit & 1 != 0);
        members.map(|(_, param)| MdOperand::Node(param.scope))
    }

    fn params_where(&self, holds: impl Fn(&Param) -> bool) -> ParamSet {
        self.params
            .iter()
            .rfold(0, |set, param| set << 1 | ParamSet::from(holds(param)))
    }

    fn relation(&self, ctx: &Context, callee: &Function, inst: Inst) -> Relation {
        let Some(address) = callee.accessed_address(inst).filter(|_| !self.params.is_empty()) else {
            return Relation::default();
        };
        let mut possible = 0;
        let mut only_params = true;
        let is_complete = for_each_origin(ctx, callee, address, |origin| {
            let own = self.params_where(|param| param.value == origin);
            only_params &= own != 0;
            possible |= match callee.definition(origin) {
                None | Some((Op::Alloca { .. }, _)) => own,
                Some((Op::Load(_), _)) => self.params_where(|param| param.may_be_stored),
                Some(_) => ParamSet::MAX,
            };
        });
        if !is_complete {
            return Relation::default();
        }
        Relation {
            inside: if only_params { possible } else { 0 },
            outside: self.params_where(|_| true) & !possible,
        }
    }
}
