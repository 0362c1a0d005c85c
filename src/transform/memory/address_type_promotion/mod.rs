//! `address-type-promotion`: moves an extension up through the narrow arithmetic that feeds an address.
//!
//! ```text
//! %j = add nsw i32 %i, 3                    %w = sext i32 %i to i64
//! %x = sext i32 %j to i64             =>    %x = add nsw i64 %w, 3
//! %a = getelementptr i32, ptr %p, i64 %x    %a = getelementptr i32, ptr %p, i64 %x
//! ```
//!
//! The constant can then fold into the addressing mode, and `p[i + 1]` and `p[i + 2]` share one extension.
//!
//! A `sext` passes arithmetic that is `nsw`, and a `zext` arithmetic that is `nuw`; both pass a disjoint `or`, other
//! extensions, and truncations that lose nothing. Other users of a narrow result get a truncation of the wide one.
//! The [`Target`](crate::target::Target) decides what pays: an index is left alone if its address would become dearer,
//! or if the function would need more extensions. Afterwards an extension that an equal one dominates is removed.
//!
//! Each index is followed for at most [`max_operations`](AddressTypePromotionOptions::max_operations), and
//! extensions are merged in one walk of the dominator tree, so the time is linear.

mod choose;
mod index;

use rustc_hash::FxHashMap;

use self::index::{Extension, Index, Term, preorder_key};
use crate::ir::{BinaryOp, CastOp, Cursor, DomTree, Flags, Function, Inst, Op, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::erase_if_dead;

/// The options of [`AddressTypePromotion`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct AddressTypePromotionOptions {
    /// Whether an extension gives way to an equal one that dominates it.
    pub merge_extensions: bool,
    /// The most operations that one extension is moved through.
    pub max_operations: u8,
}

impl Default for AddressTypePromotionOptions {
    fn default() -> Self {
        Self {
            merge_extensions: true,
            max_operations: 12,
        }
    }
}

/// The pass. It counts `promoted` indices and `merged` extensions.
#[derive(Clone, Debug, Default)]
pub struct AddressTypePromotion {
    options: AddressTypePromotionOptions,
}

impl AddressTypePromotion {
    /// The pass with these options.
    pub fn new(options: AddressTypePromotionOptions) -> Self {
        Self { options }
    }
}

impl FunctionPass for AddressTypePromotion {
    fn name(&self) -> &'static str {
        "address-type-promotion"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let mut extensions: Vec<Inst> = func
            .insts_unordered()
            .filter(|&inst| Extension::of(func, inst).is_some())
            .collect();
        extensions.retain(|&inst| {
            cx.target
                .promoted_index_type(cx.ctx, func.type_of(cx.ctx, func.operand(inst, 0)))
                == Some(func.ty(inst))
        });
        let mut indices: Vec<Index> = extensions
            .iter()
            .filter_map(|&inst| Index::expand(cx, func, inst, self.options.max_operations))
            .collect();
        if indices.is_empty() && (extensions.len() < 2 || !self.options.merge_extensions) {
            return;
        }
        let dom = cx.get::<DomTree>(func);
        indices.retain(|index| dom.is_reachable(func.block_of(index.root)));
        indices.sort_by_key(|index| preorder_key(func, &dom, index.root));
        choose::retain_profitable(cx, func, &dom, &extensions, &mut indices, self.options.merge_extensions);

        let mut rewriter = Rewriter {
            cx,
            widened: FxHashMap::default(),
            narrow: Vec::new(),
            extensions,
        };
        // Every wide value is made before any narrow one goes, as indices may be parts of each other.
        let wide: Vec<Value> = indices.iter().map(|index| rewriter.build(func, index)).collect();
        // One index may come down to another, so later ones are replaced first.
        for (index, wide) in indices.iter().zip(wide).rev() {
            cx.applied(func, index.root, || {
                "moved this extension above the arithmetic of its index".to_owned()
            });
            if let Some(inst) = func.operand(index.root, 0).as_inst() {
                rewriter.narrow.push(Narrow { inst, wide: None });
            }
            func.replace(index.root, wide);
        }
        cx.count("promoted", indices.len());
        rewriter.retire_narrow(func, &dom);
        if self.options.merge_extensions {
            merge_extensions(cx, func, &dom, rewriter.extensions);
        }
    }
}

/// A narrow instruction that may now be unused, with its wide twin if it has one.
#[derive(Clone, Copy)]
struct Narrow {
    inst: Inst,
    wide: Option<Value>,
}

struct Rewriter<'a> {
    cx: &'a PassContext<'a>,
    /// The wide twin of each narrow operation, for each kind of extension.
    widened: FxHashMap<(Inst, bool), Value>,
    narrow: Vec<Narrow>,
    extensions: Vec<Inst>,
}

impl Rewriter<'_> {
    /// Computes an index in the wide type. Each wide operation stands beside its narrow twin.
    fn build(&mut self, func: &mut Function, index: &Index) -> Value {
        for term in &index.terms {
            if let Term::Operation {
                inst,
                op,
                signed,
                operands,
            } = *term
                && !self.widened.contains_key(&(inst, signed))
            {
                let mut cursor = Cursor::before(func, self.cx.ctx, inst);
                let [left, right] = operands.map(|operand| self.operand(&mut cursor, index, index.terms[operand]));
                // An unsigned result that fits the narrow type cannot reach the sign bit of the wide one.
                let wrap = if signed { Flags::NSW } else { Flags::NUW | Flags::NSW };
                let wide = cursor.binary_with(op, if op == BinaryOp::Or { Flags::DISJOINT } else { wrap }, left, right);
                self.widened.insert((inst, signed), wide);
                self.narrow.push(Narrow { inst, wide: Some(wide) });
            }
        }
        self.operand(&mut Cursor::before(func, self.cx.ctx, index.root), index, index.top())
    }

    fn operand(&mut self, cursor: &mut Cursor<'_>, index: &Index, term: Term) -> Value {
        let wide = cursor.func.ty(index.root);
        match term {
            Term::Constant(constant) => self.cx.ctx.int(wide, constant),
            Term::Operation { inst, signed, .. } => self.widened[&(inst, signed)],
            Term::Wide(value) => value,
            Term::Leaf(Extension { source, signed }) => {
                let extended = cursor.resize(source, wide, signed);
                self.extensions.extend(extended.as_inst());
                extended
            }
        }
    }

    /// Erases the narrow arithmetic, users first, giving any other user a truncation of the wide result.
    fn retire_narrow(&mut self, func: &mut Function, dom: &DomTree) {
        self.narrow
            .sort_by_key(|narrow| std::cmp::Reverse(preorder_key(func, dom, narrow.inst)));
        for &Narrow { inst, wide } in &self.narrow {
            match wide {
                Some(wide) if func.contains(inst) && func.is_used(inst) => {
                    let operands = func.operands(inst).to_vec();
                    func.rewrite(inst, Op::Cast(CastOp::Trunc), Flags::empty(), &[wide]);
                    for operand in operands {
                        erase_if_dead(self.cx.ctx, func, operand);
                    }
                }
                _ => {
                    erase_if_dead(self.cx.ctx, func, inst);
                }
            }
        }
    }
}

fn merge_extensions(cx: &PassContext<'_>, func: &mut Function, dom: &DomTree, mut extensions: Vec<Inst>) {
    extensions.retain(|&inst| func.contains(inst) && dom.is_reachable(func.block_of(inst)));
    extensions.sort_by_key(|&inst| preorder_key(func, dom, inst));
    // A preorder never returns to a subtree, so only the latest of each kind can dominate the next.
    let mut latest = FxHashMap::default();
    for inst in extensions {
        let kept = latest.entry((Extension::of(func, inst), func.ty(inst))).or_insert(inst);
        if dom.inst_dominates(func, *kept, inst) {
            cx.applied(func, inst, || {
                "merged this extension with an equal one that dominates it".to_owned()
            });
            cx.count("merged", 1);
            func.merge_promises(cx.ctx, *kept, inst);
            func.replace(inst, *kept);
        } else {
            *kept = inst;
        }
    }
}
