//! Handing on to later passes, as alias scopes, which accesses of a new nest never meet.

use super::plan::Plan;
use crate::ir::{Constant, Cursor, Intrinsic, Md, MdKind, MdNode, MdOperand, MdSet, Type};
use crate::transform::utils::clone::self_referring_node;
use crate::transform::utils::lanes::common_tag;

/// The scope of the stores to one address. Two loads never conflict, so they need none.
struct Scope {
    node: Md,
    /// A bit for the position of each store.
    stores: u64,
}

/// Declares scopes that last until the cursor's place is reached again, which is as long as the dependences were tested
/// for. Gives the attachments of each access.
pub(super) fn declare(cursor: &mut Cursor<'_>, plan: &Plan) -> Vec<MdSet> {
    let ctx = cursor.ctx;
    let accesses = plan.accesses();
    let list = |nodes: &[Md]| ctx.add_md(MdNode::tuple(nodes.iter().map(|&node| MdOperand::Node(node))));
    let domain = self_referring_node(ctx, []);
    let mut scopes: Vec<Scope> = Vec::new();
    for (index, store) in accesses.iter().enumerate().filter(|(_, access)| access.writes) {
        let has_address =
            |scope: &&mut Scope| accesses[scope.stores.trailing_zeros() as usize].address == store.address;
        if let Some(scope) = scopes.iter_mut().find(has_address) {
            scope.stores |= 1 << index;
            continue;
        }
        let node = self_referring_node(ctx, [MdOperand::Node(domain)]);
        let argument = ctx.intern_constant(Constant::Metadata(MdOperand::Node(list(&[node]))));
        cursor.intrinsic(Intrinsic::NoAliasScopeDecl, Type::VOID, &[argument]);
        scopes.push(Scope {
            node,
            stores: 1 << index,
        });
    }
    let mut sets = Vec::new();
    for (index, access) in accesses.iter().enumerate() {
        let mut set = common_tag(ctx, cursor.func, std::iter::once(access.inst));
        if let Some(own) = scopes.iter().find(|scope| scope.stores >> index & 1 != 0) {
            set = ctx.md_set_with(set, MdKind::AliasScope, Some(list(&[own.node])));
        }
        let apart = scopes
            .iter()
            .filter(|scope| scope.stores & !plan.independent[index] == 0);
        let apart: Vec<Md> = apart.map(|scope| scope.node).collect();
        if !apart.is_empty() {
            set = ctx.md_set_with(set, MdKind::NoAlias, Some(list(&apart)));
        }
        sets.push(set);
    }
    sets
}
