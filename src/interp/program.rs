//! A module once it is loaded: where its globals lie, what its constants are, and what each call leads to.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::compute::{Stride, bitcast};
use super::cost::Platform;
use super::error::{Stop, unsupported};
use super::memory::Memory;
use super::object::Origin;
use super::promise::Contract;
use super::shape::{Shape, Shapes};
use super::word::{Byte, Word, part};
use crate::ir::eval::{self, LaneKind, LaneOp};
use crate::ir::{CastOp, Constant, Context, Flags, Global, Linkage, Module, Op, Signature, SymbolKind, Type, Value};

/// How deeply a constant in a register, or a chain of aliases, may nest.
const DEPTH_BUDGET: u32 = 64;

/// The first byte of the variable `stderr`. Any other stream is standard output.
const STDERR: u8 = 2;
/// The selector of `catch ptr null`.
pub(super) const CATCH_ALL: u32 = 1;

pub(super) struct Program<'a> {
    pub module: &'a Module,
    pub ctx: &'a Context,
    pub platform: Option<Rc<dyn Platform + 'a>>,
    /// Whether flags, attributes, poison and `undef` mean anything.
    pub strict: bool,
    /// Whether accesses are shown to the refinement check.
    pub watching: bool,
    pub addresses: Vec<Word>,
    shapes: Shapes,
    contracts: FxHashMap<Signature, Rc<Contract>>,
}

impl<'a> Program<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self {
            module,
            ctx: &module.ctx,
            platform: None,
            strict: true,
            watching: false,
            addresses: vec![Word::default(); module.ctx.global_capacity()],
            shapes: Shapes::default(),
            contracts: FxHashMap::default(),
        }
    }

    /// The function with this name, which must have a body.
    pub fn function(&self, name: &str) -> Result<Global, Stop> {
        match self.module.function(name) {
            Some(body) => Ok(body.global()),
            None => unsupported(format_args!("@{name}: the module defines no such function")),
        }
    }

    /// Places every global and gives it its first contents. A variable that is only declared is all zeros.
    pub fn load(&mut self, memory: &mut Memory) -> Result<(), Stop> {
        let ctx = self.ctx;
        let globals = self.ctx.globals();
        for &global in &globals {
            let symbol = ctx.symbol(global);
            let (size, align, constant) = match &symbol.kind {
                _ if symbol.linkage == Linkage::ExternWeak => continue,
                SymbolKind::Variable(variable) => {
                    let align = symbol.align.unwrap_or(ctx.align_of(variable.ty));
                    (
                        ctx.alloc_size(variable.ty).unwrap_or(0),
                        align.bytes(),
                        variable.constant,
                    )
                }
                SymbolKind::Function(_) if self.strict => (0, symbol.align.map_or(1, |align| align.bytes()), true),
                _ => continue,
            };
            let address = memory.allocate(Origin::Global(global), size, align, Byte::ZERO)?;
            memory.objects[address.object()].constant = constant;
            self.addresses[global.as_u32() as usize] = address;
        }
        for global in globals {
            let symbol = ctx.symbol(global);
            let address = self.addresses[global.as_u32() as usize];
            match symbol.as_variable().map(|variable| variable.init) {
                Some(Some(init)) if !ctx.is_zero(init) => {
                    eval::for_each_leaf(ctx, init, 0..u64::MAX, |at, leaf| {
                        self.initialise(memory, address.offset(at), leaf)
                    });
                }
                Some(None) if symbol.name() == "stderr" && address.object() != 0 => {
                    Byte::copy_plain(memory.contents(address), &[STDERR]);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn initialise(&mut self, memory: &mut Memory, address: Word, leaf: Value) {
        let ctx = self.ctx;
        let big_endian = memory.big_endian;
        let size = ctx.store_size(ctx.constant_type(leaf)).unwrap_or(0) as usize;
        let known = eval::leaf_bytes(ctx, leaf);
        let words = if known.is_none() {
            self.constant(memory, leaf).ok()
        } else {
            None
        };
        let Some(bytes) = memory.contents(address).get_mut(..size) else {
            return;
        };
        match (known, words.as_deref()) {
            _ if self.strict && ctx.is_poison(leaf) => bytes.fill(Byte::POISON),
            _ if self.strict && ctx.is_undef_or_poison(leaf) => bytes.fill(Byte::UNDEF),
            (Some(known), _) => Byte::copy_plain(bytes, &known),
            (_, Some(&[word])) if (1..=8).contains(&size) => word.write(bytes, big_endian),
            _ => bytes.fill(Byte::ARBITRARY),
        }
    }

    pub fn shape(&mut self, ty: Type) -> Result<Rc<Shape>, Stop> {
        self.shapes.get(self.ctx, ty)
    }

    pub fn contract(&mut self, signature: Signature) -> Rc<Contract> {
        let make = || Rc::new(Contract::new(self.ctx, self.ctx.signature(signature), self.strict));
        self.contracts.entry(signature).or_insert_with(make).clone()
    }

    pub fn stride(&self, flags: Flags, scale: u32, pointer: Type, index: Type) -> Stride {
        let narrow = |ty: Type| ty.int_width().unwrap_or(64).min(64) as u8;
        Stride {
            scale,
            flags,
            width: narrow(self.ctx.index_type(pointer)),
            index_width: narrow(index),
        }
    }

    /// The number by which a landing pad knows a type's descriptor. It is the same in every module.
    pub fn selector(&self, descriptor: Option<Global>) -> u32 {
        let Some(descriptor) = descriptor else {
            return CATCH_ALL;
        };
        let name = self.ctx.symbol(descriptor).name();
        let hash = name
            .bytes()
            .fold(0, |hash: u32, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        CATCH_ALL + 1 + hash % (1 << 30)
    }

    pub fn constant(&mut self, memory: &mut Memory, value: Value) -> Result<Vec<Word>, Stop> {
        self.nested_constant(memory, value, DEPTH_BUDGET)
    }

    fn nested_constant(&mut self, memory: &mut Memory, value: Value, budget: u32) -> Result<Vec<Word>, Stop> {
        let ctx = self.ctx;
        let Some(budget) = budget.checked_sub(1) else {
            return unsupported("a constant that nests this deeply");
        };
        if let Some(global) = value.as_global() {
            return match ctx.symbol(global).kind {
                SymbolKind::Alias(_, target) => self.nested_constant(memory, target, budget),
                SymbolKind::IFunc(..) => unsupported("an `ifunc`"),
                _ => Ok(vec![self.addresses[global.as_u32() as usize]]),
            };
        }
        let shape = self.shape(ctx.constant_type(value))?;
        let count = shape.words as usize;
        Ok(match ctx.constant(value) {
            _ if shape.ty == Type::TOKEN => Vec::new(),
            Some(Constant::Poison(_)) if self.strict => vec![Word::POISON; count],
            Some(Constant::Undef(_)) if self.strict => shape.undef().collect(),
            Some(Constant::Zero(_) | Constant::Poison(_) | Constant::Undef(_) | Constant::Metadata(_)) => {
                vec![Word::new(0); count]
            }
            Some(Constant::Bytes(_, bytes)) => bytes.iter().map(|&byte| Word::new(byte.into())).collect(),
            Some(Constant::Int(_) | Constant::WideInt(..) | Constant::Float(..)) => {
                let bits = eval::to_bits(ctx, value).unwrap_or_default();
                (0..count).map(|index| Word::new(part(&bits, index))).collect()
            }
            Some(Constant::BlockAddress(function, label)) => {
                let body = self.module.bodies.get(function);
                let block = body.and_then(|body| body.blocks().find(|&block| body.address_label(block) == Some(label)));
                vec![Word::arbitrary(block.map_or(1, block_address))]
            }
            Some(Constant::Aggregate(_, members)) => {
                let members = members
                    .iter()
                    .map(|&member| self.nested_constant(memory, member, budget));
                members.collect::<Result<Vec<_>, _>>()?.concat()
            }
            Some(Constant::Expr {
                op,
                flags,
                ty,
                operands,
            }) if !ty.is_vector() && !operands.is_empty() => {
                let args = operands
                    .iter()
                    .map(|&operand| self.nested_constant(memory, operand, budget));
                let args = args.collect::<Result<Vec<_>, _>>()?;
                let args: Vec<&[Word]> = args.iter().map(Vec::as_slice).collect();
                let from = ctx.constant_type(operands[0]);
                let flags = if self.strict { flags } else { Flags::empty() };
                match (
                    op,
                    &args[..],
                    LaneKind::of(op).and_then(|kind| LaneOp::new(ctx, kind, flags, from, ty)),
                ) {
                    (Op::PtrAdd { scale }, [[base], [index, ..]], _) => {
                        vec![memory.offset_pointer(
                            self.stride(flags, scale, ty, ctx.constant_type(operands[1])),
                            *base,
                            *index,
                        )]
                    }
                    (Op::Cast(CastOp::Bitcast), [words], _) => {
                        bitcast(&*self.shape(from)?, words, &shape, memory.big_endian)
                    }
                    (_, [words], Some(op)) if keeps_bits(&op) => words.to_vec(),
                    (_, _, Some(op)) => {
                        let did_depend = memory.depends_on_choice;
                        let words = memory.compute(&op, &args)?.to_vec();
                        memory.depends_on_choice = did_depend;
                        words
                    }
                    _ => return unsupported("this constant expression"),
                }
            }
            Some(Constant::InlineAsm(_)) => return unsupported("inline assembly"),
            _ => return unsupported("this constant expression"),
        })
    }
}

pub(super) fn block_address(block: crate::ir::Block) -> u64 {
    u64::from(block.as_u32()) + 2
}

/// Whether a cast leaves its operand as it is. An integer made from a pointer keeps the provenance in this way.
pub(super) fn keeps_bits(op: &LaneOp) -> bool {
    use CastOp::{AddrSpaceCast, Bitcast, IntToPtr, PtrToAddr, PtrToInt};
    matches!(
        op.kind,
        LaneKind::Cast(AddrSpaceCast | Bitcast | IntToPtr | PtrToAddr | PtrToInt)
    ) && op.from_width == op.to_width
}
