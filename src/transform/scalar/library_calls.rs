//! `library-calls`: trades calls of the C library that have a constant string for cheaper ones.
//!
//! ```text
//! sprintf(out, "null");             memcpy(out, "null", 5);
//! fprintf(f, "%s", name);     =>    fputs(name, f);
//! strcmp(word, "while")             word[0] != 'w' ? word[0] - 'w' : strcmp(word, "while")
//! ```
//!
//! A format that converts nothing, or only one string, need not be parsed at run time. Most comparisons with a keyword
//! fail at the first byte. What needs neither a new function nor a branch is left to [`simplify`](super::simplify).
//!
//! It looks once at each call.

use smallvec::SmallVec;

use crate::analysis::cost::prefers_size;
use crate::analysis::library::{LibraryFunction, Operation, constant_string};
use crate::ir::{
    Align, BinaryOp, CastOp, Cursor, Edge, Flags, Function, Inst, IntPredicate, Intrinsic, Op, TailKind, Type, Value,
};
use crate::pass::{FunctionPass, PassContext};

/// The pass `library-calls`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LibraryCalls {}

impl FunctionPass for LibraryCalls {
    fn name(&self) -> &'static str {
        "library-calls"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let has_string = |&inst: &Inst| {
            let mut args = func.operands(inst)[1..].iter();
            args.any(|&arg| constant_string(cx.ctx, arg).is_some())
        };
        let is_plain = |op| matches!(op, Op::Call(_, tail) if tail != TailKind::MustTail);
        let mut calls: Vec<Inst> = func.insts_where(is_plain).filter(has_string).collect();
        if calls.is_empty() || prefers_size(cx.ctx, func) {
            return;
        }
        // Splitting a block takes time for the rest of it, so its last call comes first.
        calls.sort_by_key(|&call| std::cmp::Reverse(func.sequence(call)));
        let is_slot = |&inst: &Inst| matches!(func.op(inst), Op::Alloca { .. });
        let last_slot = func.insts_rev(func.entry()).find(is_slot);
        for call in calls {
            let Some(known) = LibraryFunction::called_by(cx, func, call) else {
                continue;
            };
            // A slot that left the entry block would no longer be part of the fixed frame.
            let precedes_slot =
                func.block_of(call) == func.entry() && last_slot.is_some_and(|slot| func.comes_before(call, slot));
            let mut site = Site { cx, func, call };
            if known.operation == Operation::CompareStrings && !precedes_slot {
                cx.count("comparisons guarded", usize::from(site.test_first_byte()));
            } else if let Some(result) = site.cheaper_form(known.operation) {
                func.replace(call, result);
                cx.count("calls replaced", 1);
            }
        }
    }
}

struct Site<'a> {
    cx: &'a PassContext<'a>,
    func: &'a mut Function,
    call: Inst,
}

impl<'a> Site<'a> {
    fn cursor(&mut self) -> Cursor<'_> {
        Cursor::before(self.func, self.cx.ctx, self.call)
    }

    fn size(&self, bytes: usize) -> Value {
        self.cx.ctx.int(self.cx.ctx.index_type(Type::PTR), bytes as i128)
    }

    /// The length of a constant format that converts nothing.
    fn literal_length(&self, format: Value) -> Option<usize> {
        let text = constant_string(self.cx.ctx, format).filter(|text| !text.contains(&b'%'))?;
        Some(text.len() - 1)
    }

    /// Whether `format` is this text, and `argument` can be the string that it converts.
    fn converts_string(&self, format: Value, text: &[u8], argument: Value) -> bool {
        let ctx = self.cx.ctx;
        constant_string(ctx, format) == Some(text) && self.func.type_of(ctx, argument) == Type::PTR
    }

    /// Adds what does the work of the call, and gives its result. None, with nothing added, if the call should stay.
    fn cheaper_form(&mut self, operation: Operation) -> Option<Value> {
        let ctx = self.cx.ctx;
        let args = SmallVec::<[Value; 4]>::from(&self.func.operands(self.call)[1..]);
        let is_unused = !self.func.is_used(self.call);
        let ty = self.func.ty(self.call);
        let count = |bytes: usize| ctx.int(ty, bytes as i128);
        match (operation, &args[..]) {
            (Operation::FormatString, &[out, format]) => {
                let length = self.literal_length(format)?;
                self.copy_string(out, format, length);
                return Some(count(length));
            }
            (Operation::FormatBoundedString, &[out, room, format]) => {
                let length = self
                    .literal_length(format)
                    .filter(|&length| ctx.as_u64(room) > Some(length as u64))?;
                self.copy_string(out, format, length);
                return Some(count(length));
            }
            (Operation::AppendString, &[out, text]) => {
                let length = constant_string(ctx, text)?.len() - 1;
                let old_length = self.call_library("strlen", &[out])?;
                let end = self.cursor().ptr_add(out, old_length, 1, Flags::INBOUNDS);
                self.copy_string(end, text, length);
                return Some(out);
            }
            // The rest give other results than the functions that they replace.
            _ if !is_unused => return None,
            (Operation::FormatString, &[out, format, text]) if self.converts_string(format, b"%s\0", text) => {
                self.call_library("strcpy", &[out, text])?
            }
            (Operation::FormatOutput, &[format, text]) if self.converts_string(format, b"%s\n\0", text) => {
                self.call_library("puts", &[text])?
            }
            (Operation::FormatStream, &[stream, format, text]) if self.converts_string(format, b"%s\0", text) => {
                self.call_library("fputs", &[text, stream])?
            }
            (Operation::FormatStream, &[stream, format]) => {
                let length = self.literal_length(format).filter(|&length| length > 0)?;
                self.call_library("fwrite", &[format, self.size(1), self.size(length), stream])?
            }
            _ => return None,
        };
        Some(ctx.poison(ty))
    }

    /// Copies a string of this length with its terminating zero.
    fn copy_string(&mut self, to: Value, from: Value, length: usize) {
        let size = self.size(length + 1);
        self.cursor()
            .memory_intrinsic(Intrinsic::MemCpy, (to, Align::ONE), (from, Align::ONE), size);
    }

    fn call_library(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        let callee = LibraryFunction::declare(self.cx, self.func, name)?;
        Some(self.cursor().call(callee, args).into())
    }

    /// Makes a comparison with a constant string run only if the first bytes are equal. Says whether it has.
    fn test_first_byte(&mut self) -> bool {
        let (ctx, call) = (self.cx.ctx, self.call);
        let sides = match self.func.operands(call)[1..] {
            [first, second] => [first, second],
            [first, second, limit] if ctx.as_u64(limit) > Some(0) => [first, second],
            _ => return false,
        };
        let Some(next) = self.func.next_inst(call).filter(|_| self.func.is_used(call)) else {
            return false;
        };
        let ty = self.func.ty(call);
        let mut cursor = self.cursor();
        let [first, second] = sides.map(|side| match constant_string(ctx, side) {
            Some(text) => ctx.int(ty, text[0].into()),
            None => {
                let byte = cursor.load(Type::I8, side, Align::ONE);
                cursor.cast(CastOp::ZExt, byte.into(), ty)
            }
        });
        let difference = cursor.binary_with(BinaryOp::Sub, Flags::NSW, first, second);
        let are_equal = cursor.icmp(IntPredicate::Eq, first, second);

        let func = &mut *self.func;
        let head = func.block_of(call);
        let join = func.split_block(next);
        let rest = func.split_block(call);
        func.set_branch(head, are_equal, rest, join);
        let result = func.add_phi(join, ty);
        func.replace_uses(call, result);
        for (from, index, value) in [(rest, 0, call.into()), (head, 1, difference)] {
            let (_, slot) = func.edge_target(Edge { from, index });
            func.set_operand(result, slot, value);
        }
        true
    }
}
