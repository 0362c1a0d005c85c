//! The SWPP machine: 32 registers, a small stack, dear memory, and loads that can run while other work does.
//!
//! [`COSTS`] is the one table of prices, which the passes and the interpreter share. [`Builtin`] names the functions
//! that the machine itself provides.

use crate::ir::{
    Attr, Attribute, Context, Function, Global, Inst, MemoryEffects, MemoryKind, ModRef, Signature, SignatureData, Type,
};

/// The size of the stack, which starts at address 0. Frames grow down from its end.
pub const STACK_BYTES: u64 = 102_400;
/// The lowest address of the heap. The globals come first.
pub const HEAP_START: u64 = 204_800;
/// What the sizes of slots, globals and allocations are rounded up to.
pub const WORD_BYTES: u64 = 8;
/// How many registers hold values. Arguments have their own.
pub const REGISTERS: u32 = 32;
/// The most arguments that a function can take.
pub const MAX_ARGUMENTS: usize = 16;
/// The name of the one function in which memory is cheap. It can neither call nor issue an asynchronous load.
pub const ORACLE: &str = "oracle";
/// The most instructions that the oracle may have, phis and terminators included.
pub const MAX_ORACLE_INSTS: usize = 50;

/// What the machine charges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CostTable {
    /// `ret`, and `br` with one successor.
    pub jump: u32,
    /// A branch whose condition holds.
    pub branch_true: u32,
    /// A branch whose condition does not hold.
    pub branch_false: u32,
    /// A `switch` of any size.
    pub switch: u32,
    /// A load or store on the stack.
    pub stack_access: u32,
    /// A load or store on the heap.
    pub heap_access: u32,
    /// What the oracle divides the cost of an access by.
    pub oracle_discount: u32,
    /// Issuing an asynchronous load.
    pub async_issue: u32,
    /// The work that must follow an asynchronous load from the stack before its value is there.
    pub stack_latency: u32,
    /// The same for the heap.
    pub heap_latency: u32,
    /// `malloc` or `free`.
    pub allocation: u32,
    /// A multiplication, division or remainder.
    pub multiply: u32,
    /// A shift or a bitwise operation.
    pub logic: u32,
    /// An addition or subtraction.
    pub add: u32,
    /// The sum of eight values.
    pub sum: u32,
    /// An increment or decrement.
    pub step: u32,
    /// A comparison or a `select`.
    pub compare: u32,
    /// A call, `read` and `write` included, before its arguments.
    pub call: u32,
    /// A call of the oracle, before its arguments.
    pub oracle_call: u32,
    /// Each argument of a call.
    pub argument: u32,
    /// What each byte of the heap at its fullest adds to the total cost.
    pub heap_byte: u32,
}

/// The machine's prices.
pub const COSTS: CostTable = CostTable {
    jump: 1,
    branch_true: 6,
    branch_false: 1,
    switch: 4,
    stack_access: 20,
    heap_access: 30,
    oracle_discount: 10,
    async_issue: 1,
    stack_latency: 24,
    heap_latency: 34,
    allocation: 50,
    multiply: 1,
    logic: 4,
    add: 5,
    sum: 10,
    step: 1,
    compare: 1,
    call: 2,
    oracle_call: 40,
    argument: 1,
    heap_byte: 1024,
};

/// A function that the machine provides. A program declares it, and the name alone says which it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Builtin {
    /// `iN @aload_iN(ptr)`: reads memory now, and gives the value later.
    AsyncLoad(Type),
    /// `iN @int_sum_iN(iN x 8)`.
    Sum(Type),
    /// `iN @incr_iN(iN)`.
    Increment(Type),
    /// `iN @decr_iN(iN)`.
    Decrement(Type),
    /// `void @assert_eq_iN(iN, iN)`: stops the program unless they are equal.
    AssertEq(Type),
    /// `ptr @malloc(i64)`: a positive multiple of 8 bytes, filled with zeros.
    Malloc,
    /// `void @free(ptr)`.
    Free,
    /// `i64 @read()`: the next number of the input.
    Read,
    /// `void @write(i64)`: prints an unsigned number on a line.
    Write,
}

impl Builtin {
    /// The built-in function with this name.
    pub fn from_name(name: &str) -> Option<Self> {
        let Some((stem, width)) = name.rsplit_once("_i") else {
            return match name {
                "malloc" => Some(Self::Malloc),
                "free" => Some(Self::Free),
                "read" => Some(Self::Read),
                "write" => Some(Self::Write),
                _ => None,
            };
        };
        let ty = match width {
            "1" => Type::I1,
            "8" => Type::I8,
            "16" => Type::I16,
            "32" => Type::I32,
            "64" => Type::I64,
            _ => return None,
        };
        match stem {
            "aload" if ty != Type::I1 => Some(Self::AsyncLoad(ty)),
            "int_sum" => Some(Self::Sum(ty)),
            "incr" => Some(Self::Increment(ty)),
            "decr" => Some(Self::Decrement(ty)),
            "assert_eq" => Some(Self::AssertEq(ty)),
            _ => None,
        }
    }

    /// The built-in function that an instruction calls. A function with a body is never one.
    pub fn called_by(ctx: &Context, func: &Function, inst: Inst) -> Option<Self> {
        func.op(inst).signature()?;
        let symbol = ctx.symbol(func.operand(inst, 0).as_global()?);
        if symbol.is_definition() {
            None
        } else {
            Self::from_name(symbol.name())
        }
    }

    /// Its name.
    pub fn name(self) -> String {
        let sized = |stem: &str, ty: Type| format!("{stem}_i{}", ty.int_width().unwrap_or_default());
        match self {
            Self::AsyncLoad(ty) => sized("aload", ty),
            Self::Sum(ty) => sized("int_sum", ty),
            Self::Increment(ty) => sized("incr", ty),
            Self::Decrement(ty) => sized("decr", ty),
            Self::AssertEq(ty) => sized("assert_eq", ty),
            Self::Malloc => "malloc".to_owned(),
            Self::Free => "free".to_owned(),
            Self::Read => "read".to_owned(),
            Self::Write => "write".to_owned(),
        }
    }

    /// The types of its result and its parameters.
    pub fn types(self) -> (Type, Vec<Type>) {
        match self {
            Self::AsyncLoad(ty) => (ty, vec![Type::PTR]),
            Self::Sum(ty) => (ty, vec![ty; 8]),
            Self::Increment(ty) | Self::Decrement(ty) => (ty, vec![ty]),
            Self::AssertEq(ty) => (Type::VOID, vec![ty; 2]),
            Self::Malloc => (Type::PTR, vec![Type::I64]),
            Self::Free => (Type::VOID, vec![Type::PTR]),
            Self::Read => (Type::I64, Vec::new()),
            Self::Write => (Type::VOID, vec![Type::I64]),
        }
    }

    /// What a call costs, apart from any wait.
    pub fn cost(self) -> u32 {
        match self {
            Self::AsyncLoad(_) => COSTS.async_issue,
            Self::Sum(_) => COSTS.sum,
            Self::Increment(_) | Self::Decrement(_) => COSTS.step,
            Self::AssertEq(_) => 0,
            Self::Malloc | Self::Free => COSTS.allocation,
            Self::Read => COSTS.call,
            Self::Write => COSTS.call + COSTS.argument,
        }
    }

    /// Its symbol, which is declared if need be.
    pub fn declare(self, ctx: &Context) -> Global {
        let (ret, params) = self.types();
        ctx.declare_function(&self.name(), self.signature(ctx, ctx.function_type(ret, &params)))
    }

    /// A signature of type `ty` whose attributes state the real effects.
    pub(crate) fn signature(self, ctx: &Context, ty: Type) -> Signature {
        let hidden = MemoryEffects::only(MemoryKind::Inaccessible, ModRef::all());
        let memory = match self {
            Self::AsyncLoad(_) => MemoryEffects::only(MemoryKind::Argument, ModRef::READ),
            Self::Sum(_) | Self::Increment(_) | Self::Decrement(_) => MemoryEffects::NONE,
            Self::Free => hidden.with(MemoryKind::Argument, ModRef::all()),
            Self::AssertEq(_) | Self::Malloc | Self::Read | Self::Write => hidden,
        };
        let flags = [
            (Attr::NoUnwind, true),
            (Attr::NoSync, true),
            (Attr::NoCallback, true),
            (Attr::NoFree, self != Self::Free),
            (Attr::WillReturn, !matches!(self, Self::AssertEq(_))),
            (Attr::Speculatable, memory == MemoryEffects::NONE),
        ];
        let flags = flags
            .into_iter()
            .filter(|&(_, holds)| holds)
            .map(|(flag, _)| flag.into());
        let mut data = SignatureData::new(ty);
        data.attrs = ctx.attr_set(flags.chain([Attribute::Memory(memory)]));
        match self {
            Self::AsyncLoad(_) => data.set_param(0, ctx.attr_set([Attribute::NoCapture, Attr::ReadOnly.into()])),
            Self::Free => data.set_param(0, ctx.attr_set([Attribute::NoCapture])),
            Self::Malloc => data.ret_attrs = ctx.attr_set([Attr::NoAlias.into(), Attr::NonNull.into()]),
            _ => {}
        }
        ctx.intern_signature(data)
    }
}

/// The SWPP machine, as its official back end compiles for it. Its hooks come with [its passes](crate::transform::swpp).
#[derive(Clone, Copy, Debug, Default)]
pub struct Swpp;
