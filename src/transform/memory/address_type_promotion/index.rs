//! How far an extension may legally rise: the narrow expression beneath it, as it would be in the wide type.

use smallvec::SmallVec;

use crate::analysis::value_facts::int_facts;
use crate::ir::{BinaryOp, CastOp, Context, DomTree, Flags, Function, Inst, InstView, Op, Value};
use crate::pass::PassContext;

/// How many uses are looked at to find the address that an extension feeds.
const USE_BUDGET: usize = 16;

/// A value, extended by its sign or with zeros.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Extension {
    pub source: Value,
    pub signed: bool,
}

impl Extension {
    /// The extension that a scalar `sext` or `zext` is.
    #[inline]
    pub fn of(func: &Function, inst: Inst) -> Option<Self> {
        let signed = func.op(inst) == Op::Cast(CastOp::SExt);
        ((signed || func.op(inst) == Op::Cast(CastOp::ZExt)) && func.ty(inst).is_int()).then(|| Self {
            source: func.operand(inst, 0),
            signed,
        })
    }
}

#[derive(Clone, Copy)]
pub enum Term {
    Constant(i128),
    /// A value that has the wide type already.
    Wide(Value),
    /// A value that needs an extension of its own.
    Leaf(Extension),
    /// The wide twin of `inst`, on two earlier terms.
    Operation {
        inst: Inst,
        op: BinaryOp,
        signed: bool,
        operands: [usize; 2],
    },
}

/// An extension that feeds an address, and can rise.
pub struct Index {
    pub root: Inst,
    /// The wide expression, each term after its operands.
    pub terms: SmallVec<[Term; 4]>,
}

impl Index {
    pub fn expand(cx: &PassContext<'_>, func: &Function, root: Inst, budget: u8) -> Option<Self> {
        let mut extension = Extension::of(func, root)?;
        let narrow = extension.source.as_inst()?;
        if !matches!(func.op(narrow), Op::Binary(_) | Op::Cast(_)) || !feeds_address(func, root) {
            return None;
        }
        // Where the operand is not negative, a `zext` is a `sext` too.
        extension.signed |= func.flags(root).contains(Flags::NNEG) && func.flags(narrow).contains(Flags::NSW);
        let mut expander = Expander {
            func,
            ctx: cx.ctx,
            budget,
            index: Self {
                root,
                terms: SmallVec::new(),
            },
        };
        expander.expand(extension);
        if !matches!(expander.index.top(), Term::Leaf(leaf) if leaf.source == extension.source) {
            return Some(expander.index);
        }
        if let Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl)) = func.op(narrow) {
            let flag = if extension.signed { "nsw" } else { "nuw" };
            cx.missed(func, root, || {
                format!("the `{op}` in this index may wrap: the extension can only pass it with `{flag}`")
            });
        }
        None
    }

    pub fn top(&self) -> Term {
        self.terms[self.terms.len() - 1]
    }

    pub fn leaves(&self) -> impl Iterator<Item = Extension> + '_ {
        self.terms
            .iter()
            .filter_map(|term| if let Term::Leaf(leaf) = *term { Some(leaf) } else { None })
    }
}

/// A key that sorts instructions in the dominator tree's preorder.
pub fn preorder_key(func: &Function, dom: &DomTree, inst: Inst) -> (usize, u64) {
    (dom.interval(func.block_of(inst)).start, func.sequence(inst))
}

/// Whether `value` is an index of an address, directly or through a little wide arithmetic.
fn feeds_address(func: &Function, value: Inst) -> bool {
    let mut users: SmallVec<[Inst; USE_BUDGET]> = func.users(value).take(USE_BUDGET).collect();
    for next in 0..USE_BUDGET {
        match users.get(next).map(|&user| (user, func.op(user))) {
            None => break,
            Some((_, Op::PtrAdd { .. })) => return true,
            Some((user, Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl))) => {
                users.extend(func.users(user).take(USE_BUDGET - users.len()));
            }
            _ => {}
        }
    }
    false
}

struct Expander<'a> {
    func: &'a Function,
    ctx: &'a Context,
    /// The operations still to be passed, which also bounds the recursion.
    budget: u8,
    index: Index,
}

impl Expander<'_> {
    /// Adds the terms for `extension`, and gives the place of the last.
    fn expand(&mut self, extension: Extension) -> usize {
        let Extension { source, signed } = extension;
        let wide = self.func.ty(self.index.root);
        let term = if let Some(int) = self.ctx.as_int(source) {
            Term::Constant(if signed { int.signed() } else { int.unsigned() as i128 })
        } else if self.func.type_of(self.ctx, source) == wide {
            Term::Wide(source)
        } else if let Some(inst) = source.as_inst().filter(|_| self.budget > 0) {
            self.budget -= 1;
            match self.func.view(inst) {
                InstView::Binary(op, left, right) if self.passes(inst, op, right, signed) => {
                    let operands = [left, right].map(|source| self.expand(Extension { source, signed }));
                    Term::Operation {
                        inst,
                        op,
                        signed,
                        operands,
                    }
                }
                InstView::Cast(CastOp::SExt, source) if signed => return self.expand(Extension { source, signed }),
                InstView::Cast(CastOp::ZExt, source) => return self.expand(Extension { source, signed: false }),
                InstView::Cast(CastOp::Trunc, source) if self.loses_nothing(inst, source, signed) => {
                    return self.expand(Extension { source, signed });
                }
                _ => {
                    self.budget += 1;
                    Term::Leaf(extension)
                }
            }
        } else {
            Term::Leaf(extension)
        };
        self.index.terms.push(term);
        self.index.terms.len() - 1
    }

    fn passes(&self, inst: Inst, op: BinaryOp, right: Value, signed: bool) -> bool {
        let flags = self.func.flags(inst);
        let cannot_wrap = flags.contains(if signed { Flags::NSW } else { Flags::NUW });
        match op {
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul => cannot_wrap,
            BinaryOp::Shl => {
                cannot_wrap
                    && self
                        .ctx
                        .as_int(right)
                        .is_some_and(|by| (0..by.width().into()).contains(&by.signed()))
            }
            BinaryOp::Or => flags.contains(Flags::DISJOINT),
            _ => false,
        }
    }

    /// Whether extending the result of a truncation gives back its operand.
    fn loses_nothing(&self, truncation: Inst, source: Value, signed: bool) -> bool {
        let width = |value: Value| self.func.type_of(self.ctx, value).int_width().unwrap_or(u32::MAX);
        let proven =
            || int_facts(self.ctx, self.func, source).map(|facts| facts.truncation_flags(width(truncation.into())));
        let needed = if signed { Flags::NSW } else { Flags::NUW };
        width(source) <= width(self.index.root.into())
            && (self.func.flags(truncation).contains(needed) || proven().is_some_and(|flags| flags.contains(needed)))
    }
}
