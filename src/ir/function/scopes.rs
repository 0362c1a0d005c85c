//! Alias scopes that no longer hold.
//!
//! A scope holds from one run of its declaration to the next. Alias analysis, ours and LLVM's, takes two accesses with
//! no back edge between them to belong to one run. Once a declaration has a copy that is false, so its scope is
//! *retired*. Finding a scope's accesses takes time for the whole function, so that is done once for all that a pass
//! has retired.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Function;
use crate::ir::{Context, Inst, Intrinsic, Md, MdKind, MdNode, MdSet, Op};

impl Function {
    /// Whether any instruction declares an alias scope, or has one among its attachments.
    pub fn has_scopes(&self, ctx: &Context) -> bool {
        let is_scoped = |inst| {
            let has = |kind| self.attachment(ctx, inst, kind).is_some();
            has(MdKind::AliasScope)
                || has(MdKind::NoAlias)
                || self.intrinsic(ctx, inst) == Some(Intrinsic::NoAliasScopeDecl)
        };
        self.insts_where(Op::may_touch_memory).any(is_scoped)
    }

    /// Says that the declaration of `scope` has been copied. No scope is trusted until [`Self::drop_retired_scopes`].
    pub fn retire_scope(&mut self, scope: Md) {
        self.retired_scopes.push(scope);
    }

    /// Whether some accesses may still name a scope that does not hold.
    #[inline]
    pub(crate) fn has_retired_scopes(&self) -> bool {
        !self.retired_scopes.is_empty()
    }

    /// Takes the retired scopes off every access. The driver does this after each pass.
    pub fn drop_retired_scopes(&mut self, ctx: &Context) {
        if !self.has_retired_scopes() {
            return;
        }
        let retired: FxHashSet<Md> = std::mem::take(&mut self.retired_scopes).into_iter().collect();
        let mut cleaned = FxHashMap::<MdSet, MdSet>::default();
        let tagged: Vec<Inst> = self
            .insts_unordered()
            .filter(|&inst| self.metadata(inst) != MdSet::EMPTY)
            .collect();
        for inst in tagged {
            let set = self.metadata(inst);
            let set = *cleaned
                .entry(set)
                .or_insert_with(|| without_retired(ctx, set, &retired));
            self.set_metadata(inst, set);
        }
    }
}

/// An access stays *in* a retired scope: to leave one scope of a domain would let it be excluded by the others alone.
/// It is enough that nothing excludes the scope any more.
fn without_retired(ctx: &Context, set: MdSet, retired: &FxHashSet<Md>) -> MdSet {
    let Some(list) = ctx.attachment(set, MdKind::NoAlias) else {
        return set;
    };
    let scopes = ctx.md(list).operands();
    let count = scopes.len();
    let kept: Vec<_> = scopes
        .filter(|scope| scope.as_node().is_some_and(|scope| !retired.contains(&scope)))
        .collect();
    if kept.len() == count {
        return set;
    }
    let list = (!kept.is_empty()).then(|| ctx.add_md(MdNode::tuple(kept)));
    ctx.md_set_with(set, MdKind::NoAlias, list)
}
