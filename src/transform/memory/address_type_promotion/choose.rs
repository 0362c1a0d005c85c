//! Which indices are worth promoting, by the target's addressing modes and by counting extensions.
//!
//! Indices that would share an extension form a group. A group is promoted whole if that lowers its number of
//! extensions. Otherwise only those of its indices are promoted that pay on their own.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::index::{Extension, Index, Term, preorder_key};
use crate::ir::{BinaryOp, DomTree, Function, Inst, InstView, Op};
use crate::pass::PassContext;
use crate::target::{AddressMode, IndexExtension};

/// How many uses are followed from an index to the accesses that it serves.
const ACCESS_BUDGET: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    /// Its address would take more instructions, whatever its neighbours do.
    Dearer,
    /// It pays only by sharing extensions.
    InGroup,
    /// It needs no more than one extension, and its address is no dearer.
    Alone,
}

/// What promoting a set of indices does to the number of extensions.
#[derive(Clone, Copy, Default)]
struct Balance {
    all: i32,
    not_free: i32,
}

impl Balance {
    fn add(&mut self, change: i32, is_free: bool) {
        self.all += change;
        self.not_free += if is_free { 0 } else { change };
    }

    fn falls(self) -> bool {
        self.all < 0 || self.all == 0 && self.not_free < 0
    }
}

/// The latest place where an extension is or will be.
#[derive(Clone, Copy)]
struct Site {
    inst: Inst,
    /// The first index that wants it there; none if it is there already.
    wanted_by: Option<usize>,
}

/// An index as `factor * variable + constant`.
#[derive(Clone, Copy)]
struct LinearForm {
    /// None where the variable part is anything else.
    factor: Option<i128>,
    constant: i128,
}

/// An access at `index * scale + offset` from some base.
#[derive(Clone, Copy)]
struct IndexedAccess {
    scale: u64,
    offset: i64,
    bytes: u64,
}

/// Keeps the indices that pay. With `shares`, equal extensions will be merged afterwards.
pub fn retain_profitable(
    cx: &PassContext<'_>,
    func: &Function,
    dom: &DomTree,
    extensions: &[Inst],
    indices: &mut Vec<Index>,
    shares: bool,
) {
    indices.retain(|index| {
        let is_dearer = worth(cx, func, index) == Worth::Dearer;
        if is_dearer {
            cx.missed(func, index.root, || {
                "the constant in this index would not fit the addressing mode".to_owned()
            });
        }
        !is_dearer
    });
    if indices.is_empty() {
        return;
    }
    let mut falls = falling_groups(cx, func, dom, if shares { extensions } else { &[] }, indices, shares).into_iter();
    indices.retain(|index| {
        let pays = falls.next() == Some(true) || worth(cx, func, index) == Worth::Alone;
        if !pays {
            cx.missed(func, index.root, || {
                "widening this index would not save an extension".to_owned()
            });
        }
        pays
    });
}

/// For each index, whether its group would need fewer extensions. This foresees the merging of extensions.
fn falling_groups(
    cx: &PassContext<'_>,
    func: &Function,
    dom: &DomTree,
    extensions: &[Inst],
    indices: &[Index],
    shares: bool,
) -> Vec<bool> {
    let number: FxHashMap<Inst, usize> = indices.iter().enumerate().map(|(i, index)| (index.root, i)).collect();
    let mut roots: Vec<Inst> = extensions
        .iter()
        .chain(number.keys())
        .copied()
        .filter(|&root| dom.is_reachable(func.block_of(root)))
        .collect();
    roots.sort_by_key(|&root| preorder_key(func, dom, root));
    roots.dedup();

    let mut groups: Vec<usize> = (0..indices.len()).collect();
    let mut balances = vec![Balance::default(); indices.len()];
    let mut sites: FxHashMap<Extension, Site> = FxHashMap::default();
    let mut narrow_roots: FxHashMap<Extension, Inst> = FxHashMap::default();
    for root in roots {
        let Some(own) = Extension::of(func, root) else { continue };
        let reaches = |site: Inst| site == root || shares && dom.inst_dominates(func, site, root);
        let Some(&this) = number.get(&root) else {
            if sites.get(&own).is_none_or(|site| !reaches(site.inst)) {
                sites.insert(
                    own,
                    Site {
                        inst: root,
                        wanted_by: None,
                    },
                );
            } else if let Some(first) = sites[&own].wanted_by {
                balances[first].add(-1, is_free(cx, func, own, root));
            }
            continue;
        };
        // An extension that would merge away in any case is no saving.
        if narrow_roots.get(&own).is_none_or(|&earlier| !reaches(earlier)) {
            narrow_roots.insert(own, root);
            balances[this].add(-1, is_free(cx, func, own, root));
        }
        for leaf in indices[this].leaves() {
            match sites.get(&leaf).filter(|site| reaches(site.inst)) {
                Some(&Site {
                    wanted_by: Some(first), ..
                }) => {
                    let (a, b) = (leader(&mut groups, this), leader(&mut groups, first));
                    groups[a.max(b)] = a.min(b);
                }
                Some(_) => {}
                None => {
                    sites.insert(
                        leaf,
                        Site {
                            inst: root,
                            wanted_by: Some(this),
                        },
                    );
                    balances[this].add(1, is_free(cx, func, leaf, root));
                }
            }
        }
    }
    let mut totals = vec![Balance::default(); indices.len()];
    for (this, balance) in balances.into_iter().enumerate() {
        let total = &mut totals[leader(&mut groups, this)];
        total.all += balance.all;
        total.not_free += balance.not_free;
    }
    (0..indices.len())
        .map(|this| totals[leader(&mut groups, this)].falls())
        .collect()
}

/// The representative of a group, by union-find with path halving.
fn leader(groups: &mut [usize], mut at: usize) -> usize {
    while groups[at] != at {
        groups[at] = groups[groups[at]];
        at = groups[at];
    }
    at
}

fn as_mode_extension(cx: &PassContext<'_>, func: &Function, extension: Extension) -> IndexExtension {
    IndexExtension {
        from_width: func.type_of(cx.ctx, extension.source).int_width().unwrap_or(0),
        signed: extension.signed,
    }
}

fn is_free(cx: &PassContext<'_>, func: &Function, extension: Extension, root: Inst) -> bool {
    let source = extension.source.as_inst().map(|inst| func.op(inst));
    cx.target
        .is_free_extension(as_mode_extension(cx, func, extension), func.ty(root), source)
}

fn worth(cx: &PassContext<'_>, func: &Function, index: &Index) -> Worth {
    let mut leaves = index.leaves();
    let first = leaves.next();
    let mut worth = if leaves.all(|leaf| Some(leaf) == first) {
        Worth::Alone
    } else {
        Worth::InGroup
    };
    let LinearForm { factor, constant } = linear_form(index);
    let Some(own) = Extension::of(func, index.root) else {
        return worth;
    };
    let operations = index
        .terms
        .iter()
        .filter(|term| matches!(term, Term::Operation { .. }))
        .count();
    for IndexedAccess { scale, offset, bytes } in accesses(cx, func, index.root) {
        let is_legal = |mode| cx.target.is_legal_address(mode, bytes);
        let with_index = AddressMode {
            offset,
            scale,
            extension: Some(as_mode_extension(cx, func, own)),
        };
        // An extension that the address does not absorb costs the same wherever it stands.
        if operations == 0 || !is_legal(with_index) {
            continue;
        }
        let offset = constant
            .checked_mul(scale.into())
            .and_then(|bytes| i64::try_from(bytes.checked_add(offset.into())?).ok());
        let absorbs = |offset| {
            [
                AddressMode {
                    offset,
                    ..AddressMode::default()
                },
                AddressMode { offset, ..with_index },
            ]
            .into_iter()
            .any(is_legal)
        };
        if !offset.is_some_and(absorbs) {
            return Worth::Dearer;
        }
        // The address now needs an instruction to add its index, so one narrow operation must vanish in exchange.
        let is_shift = factor.is_some_and(|factor| factor > 0 && factor.count_ones() == 1);
        if !is_shift && (constant == 0 || operations < 2) {
            worth = worth.min(Worth::InGroup);
        }
    }
    worth
}

fn linear_form(index: &Index) -> LinearForm {
    let mut forms = SmallVec::<[LinearForm; 8]>::new();
    for &term in &index.terms {
        let form = match term {
            Term::Constant(constant) => Some(LinearForm {
                factor: Some(0),
                constant,
            }),
            Term::Leaf(_) | Term::Wide(_) => Some(LinearForm {
                factor: Some(1),
                constant: 0,
            }),
            Term::Operation {
                op,
                operands: [left, right],
                ..
            } => forms[left].combine(op, forms[right]),
        };
        forms.push(form.unwrap_or(LinearForm {
            factor: None,
            constant: 0,
        }));
    }
    forms[forms.len() - 1]
}

impl LinearForm {
    fn is_constant(self) -> bool {
        self.factor == Some(0)
    }

    fn scaled(self, by: i128) -> Option<Self> {
        Some(Self {
            factor: self.factor.and_then(|factor| factor.checked_mul(by)),
            constant: self.constant.checked_mul(by)?,
        })
    }

    fn plus(self, other: Self) -> Option<Self> {
        let factor = match (self.is_constant(), other.is_constant()) {
            (_, true) => self.factor,
            (true, _) => other.factor,
            _ => None,
        };
        Some(Self {
            factor,
            constant: self.constant.checked_add(other.constant)?,
        })
    }

    fn combine(self, op: BinaryOp, right: Self) -> Option<Self> {
        match op {
            BinaryOp::Sub => self.plus(right.scaled(-1)?),
            BinaryOp::Shl => self.scaled(1i128.checked_shl(right.constant.try_into().ok()?)?),
            BinaryOp::Mul if right.is_constant() => self.scaled(right.constant),
            BinaryOp::Mul if self.is_constant() => right.scaled(self.constant),
            BinaryOp::Mul => None,
            _ => self.plus(right),
        }
    }
}

/// The accesses whose address has `index` as its index.
fn accesses(cx: &PassContext<'_>, func: &Function, index: Inst) -> SmallVec<[IndexedAccess; 4]> {
    let mut found = SmallVec::new();
    let scaled = |user| {
        if let Op::PtrAdd { scale } = func.op(user) {
            Some((user, u64::from(scale), 0i64))
        } else {
            None
        }
    };
    let mut addresses: SmallVec<[_; 4]> = func.users(index).take(ACCESS_BUDGET).filter_map(scaled).collect();
    for _ in 0..ACCESS_BUDGET {
        let Some((address, scale, offset)) = addresses.pop() else {
            break;
        };
        for user in func.users(address).take(ACCESS_BUDGET) {
            let accessed = match func.view(user) {
                InstView::Load { .. } => func.ty(user),
                InstView::Store { value, address: to, .. } if to == address.into() => func.type_of(cx.ctx, value),
                InstView::PtrAdd { index, scale: step, .. } => {
                    let further = cx
                        .ctx
                        .as_i64(index)
                        .and_then(|steps| offset.checked_add(steps.checked_mul(step.into())?));
                    addresses.extend(further.map(|offset| (user, scale, offset)));
                    continue;
                }
                _ => continue,
            };
            found.extend(
                cx.ctx
                    .store_size(accessed)
                    .map(|bytes| IndexedAccess { scale, offset, bytes }),
            );
        }
    }
    found
}
