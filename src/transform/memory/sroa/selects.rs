//! Trees of selects among addresses, as `[a, b, c].iter().min()` leaves.

use smallvec::SmallVec;

use crate::ir::{Function, Inst, Op, Value};

/// The most selects in one tree.
const MAX_SELECTS: usize = 8;

/// The last of the selects that `merge` leads into one after the other; `merge` itself if it is no select.
pub(super) fn outermost(func: &Function, merge: Inst) -> Inst {
    let outer = |&inner: &Inst| {
        let user = func.single_use(inner)?.user;
        (func.op(inner) == Op::Select && func.op(user) == Op::Select).then_some(user)
    };
    let chain = std::iter::successors(Some(merge), outer);
    chain.take(MAX_SELECTS).last().unwrap_or(merge)
}

/// A select, and those that serve only as its arms or theirs.
pub(super) struct SelectTree {
    /// Each comes before those that it uses.
    pub selects: SmallVec<[Inst; MAX_SELECTS]>,
    /// The addresses that they choose from.
    pub addresses: SmallVec<[Value; MAX_SELECTS + 1]>,
}

impl SelectTree {
    /// The tree that ends in `root`, unless that is no select or the tree is too large.
    pub fn of(func: &Function, root: Inst) -> Option<Self> {
        if func.op(root) != Op::Select {
            return None;
        }
        let mut tree = Self {
            selects: SmallVec::from_slice(&[root]),
            addresses: SmallVec::new(),
        };
        let is_inner = |&inst: &Inst| func.op(inst) == Op::Select && func.single_use(inst).is_some();
        for index in 0..=MAX_SELECTS {
            let Some(&select) = tree.selects.get(index) else {
                return Some(tree);
            };
            for &arm in &func.operands(select)[1..] {
                match arm.as_inst().filter(is_inner) {
                    Some(inner) => tree.selects.push(inner),
                    None => tree.addresses.push(arm),
                }
            }
        }
        None
    }
}
