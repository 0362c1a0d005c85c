//! Instructions. One whose operands do not fit its operation is written as a plain list, so any function prints.

use super::{Printer, Spelt};
use crate::ir::{
    Access, Align, AtomicOrdering, Block, Flags, Function, Inst, Op, SlotKind, SyncScope, TailKind, Type, TypeData,
    Value,
};

/// Each keyword stands for all its bits, which then need no later keyword.
const FLAG_WORDS: [(Flags, &str); 16] = [
    (Flags::INBOUNDS, "inbounds "),
    (Flags::NUSW, "nusw "),
    (Flags::NUW, "nuw "),
    (Flags::NSW, "nsw "),
    (Flags::EXACT, "exact "),
    (Flags::DISJOINT, "disjoint "),
    (Flags::NNEG, "nneg "),
    (Flags::SAMESIGN, "samesign "),
    (Flags::FAST, "fast "),
    (Flags::REASSOC, "reassoc "),
    (Flags::NNAN, "nnan "),
    (Flags::NINF, "ninf "),
    (Flags::NSZ, "nsz "),
    (Flags::ARCP, "arcp "),
    (Flags::CONTRACT, "contract "),
    (Flags::AFN, "afn "),
];

impl Printer<'_> {
    #[inline(always)]
    pub(super) fn flags(&mut self, flags: Flags) -> &mut Self {
        if flags.is_empty() {
            return self;
        }
        self.memoized(Spelt::Flags(flags), |printer| printer.spell_flags(flags))
    }

    fn spell_flags(&mut self, mut flags: Flags) {
        for &(bits, word) in &FLAG_WORDS {
            if flags.contains(bits) {
                flags -= bits;
                self.text(word);
            }
        }
    }

    /// The type that `getelementptr` steps over, and its comma.
    pub(super) fn step(&mut self, scale: u32) -> &mut Self {
        if scale == 1 {
            self.text("i8, ")
        } else {
            self.text("[").number(scale).text(" x i8], ")
        }
    }

    pub(super) fn labels(&mut self, blocks: &[Block]) -> &mut Self {
        self.list(blocks, |printer, &block| _ = printer.text("label ").block(block))
    }

    #[inline(always)]
    fn align(&mut self, align: Align) -> &mut Self {
        match align.bytes() {
            digit @ ..10 => {
                let mut text = *b", align 0";
                text[8] += digit as u8;
                self.out.text.extend_from_slice(&text);
                self
            }
            bytes => self.text(", align ").number(bytes),
        }
    }

    #[inline]
    fn ordering(&mut self, ordering: AtomicOrdering, scope: SyncScope) -> &mut Self {
        if ordering == AtomicOrdering::NotAtomic {
            return self;
        }
        if scope != SyncScope::SYSTEM {
            let name = self.ctx.sync_scope_name(scope);
            self.text(" syncscope(").quoted(name).text(")");
        }
        self.text(" ").text(ordering.keyword())
    }

    #[inline(always)]
    fn access_prefix(&mut self, access: Access) -> &mut Self {
        self.text_if(access.ordering != AtomicOrdering::NotAtomic, "atomic ")
            .text_if(access.volatile, "volatile ")
    }

    #[inline(always)]
    fn access_suffix(&mut self, access: Access) -> &mut Self {
        if access.ordering != AtomicOrdering::NotAtomic {
            self.ordering(access.ordering, access.scope);
        }
        self.align(access.align)
    }

    /// One instruction; `edge_order` is the order in which a phi lists its operands.
    #[inline]
    pub(super) fn instruction(&mut self, inst: Inst, edge_order: &[usize]) {
        let Some((func, _)) = self.body else { return };
        if func.ty(inst) != Type::VOID {
            self.value(inst.into()).text(" = ");
        }
        self.operation(func, inst, edge_order);
        if let Some(location) = func.location(inst) {
            self.text(", !dbg ").numbered(location);
        }
        self.attachments(func.metadata(inst));
    }

    fn operation(&mut self, func: &Function, inst: Inst, edge_order: &[usize]) -> &mut Self {
        let op = func.op(inst);
        let ty = func.ty(inst);
        let flags = func.flags(inst);
        let operands = func.operands(inst);
        let succs = if op.is_terminator() {
            func.succs(func.block_of(inst))
        } else {
            &[]
        };
        match (op, operands, succs) {
            (Op::Load(access), &[address], _) => self.load(access, ty, address),
            (Op::Store(access), &[value, address], _) => self.store(access, value, address),
            (Op::PtrAdd { scale }, &[base, index], _) => self.ptr_add(flags, scale, base, index),
            (Op::Binary(op), &[left, right], _) => self.word(op.keyword()).flags(flags).pair(left, right),
            (Op::ICmp(test), &[left, right], _) => {
                self.text("icmp ").flags(flags).word(test.keyword()).pair(left, right)
            }
            (Op::FCmp(test), &[left, right], _) => {
                self.text("fcmp ").flags(flags).word(test.keyword()).pair(left, right)
            }
            (Op::Cast(op), &[value], _) => self.word(op.keyword()).flags(flags).typed(value).text(" to ").ty(ty),
            (Op::Alloca { ty: held, align, kind }, &[count], _) => self.alloca(kind, held, count, align, ty),
            (Op::Phi, ..) => self
                .text("phi ")
                .flags(flags)
                .ty(ty)
                .text(" ")
                .incoming(func, inst, edge_order),
            (Op::Jump, [], &[to]) => self.jump(to),
            (Op::Branch, &[condition], _) => self.branch(condition, succs),
            (Op::Return, [], _) => self.text("ret void"),
            (Op::Unreachable, [], _) => self.text("unreachable"),
            (Op::Switch, &[value, ref cases @ ..], &[default, ref targets @ ..]) => {
                self.text("switch ")
                    .typed(value)
                    .text(", label ")
                    .block(default)
                    .text(" [\n");
                for (&case, &target) in cases.iter().zip(targets) {
                    self.text("    ").typed(case).text(", label ").block(target).text("\n");
                }
                self.text("  ]")
            }
            (Op::IndirectBr, &[address], _) => self
                .text("indirectbr ")
                .typed(address)
                .text(", [")
                .labels(succs)
                .text("]"),
            (Op::Call(_, tail), [_, ..], _) => self.call_keyword(tail, flags).call(func, inst),
            (Op::Invoke(_), [_, ..], &[normal, unwind]) => {
                self.text("invoke ")
                    .call(func, inst)
                    .text("\n          to label ")
                    .block(normal);
                self.text(" unwind label ").block(unwind)
            }
            (Op::CallBr(_), [_, ..], &[normal, ref others @ ..]) => {
                self.text("callbr ")
                    .call(func, inst)
                    .text("\n          to label ")
                    .block(normal);
                self.text(" [").labels(others).text("]")
            }
            (Op::LandingPad { cleanup }, ..) => self.text("landingpad ").ty(ty).clauses(cleanup, operands),
            (Op::AtomicRmw(op, access), ..) => {
                self.text("atomicrmw ")
                    .text_if(access.volatile, "volatile ")
                    .word(op.keyword());
                self.typed_list(operands).access_suffix(access)
            }
            (Op::CmpXchg { access, failure, weak }, ..) => {
                self.text("cmpxchg ")
                    .text_if(weak, "weak ")
                    .text_if(access.volatile, "volatile ")
                    .typed_list(operands);
                self.ordering(access.ordering, access.scope)
                    .ordering(failure, SyncScope::SYSTEM)
                    .align(access.align)
            }
            (Op::Fence(ordering, scope), ..) => self.text("fence").ordering(ordering, scope),
            (Op::ExtractValue, [_, ..], _) | (Op::InsertValue, [_, _, ..], _) => {
                let (values, indices) = operands.split_at(if op == Op::ExtractValue { 1 } else { 2 });
                self.word(op.mnemonic())
                    .typed_list(values)
                    .text(", ")
                    .list(indices, Self::member_index)
            }
            (Op::VaArg, ..) => self.text("va_arg ").typed_list(operands).text(", ").ty(ty),
            (Op::Opaque(opaque), ..) => {
                let mut pieces = Vec::new();
                self.push_template(opaque.template, operands, &mut pieces);
                self.pieces(pieces, succs);
                self
            }
            _ => {
                self.word(op.mnemonic()).flags(flags).typed_list(operands);
                self.text_if(!operands.is_empty() && !succs.is_empty(), ", ")
                    .labels(succs)
            }
        }
    }

    // The commonest instructions have functions of their own: within the one large `match` the compiler takes each for
    // rare, and appends its words by calls.

    #[inline(never)]
    fn load(&mut self, access: Access, ty: Type, address: Value) -> &mut Self {
        self.text("load ")
            .access_prefix(access)
            .ty(ty)
            .text(", ")
            .typed(address)
            .access_suffix(access)
    }

    #[inline(never)]
    fn store(&mut self, access: Access, value: Value, address: Value) -> &mut Self {
        self.text("store ")
            .access_prefix(access)
            .typed(value)
            .text(", ")
            .typed(address)
            .access_suffix(access)
    }

    #[inline(never)]
    fn ptr_add(&mut self, flags: Flags, scale: u32, base: Value, index: Value) -> &mut Self {
        self.text("getelementptr ")
            .flags(flags)
            .step(scale)
            .typed(base)
            .text(", ")
            .typed(index)
    }

    #[inline(never)]
    fn jump(&mut self, to: Block) -> &mut Self {
        self.text("br label ").block(to)
    }

    #[inline(never)]
    fn branch(&mut self, condition: Value, succs: &[Block]) -> &mut Self {
        self.text("br ").typed(condition).text(", ").labels(succs)
    }

    #[inline(never)]
    fn call_keyword(&mut self, tail: TailKind, flags: Flags) -> &mut Self {
        self.word(tail.keyword()).text("call ").flags(flags)
    }

    #[inline(never)]
    fn alloca(&mut self, kind: SlotKind, held: Type, count: Value, align: Align, pointer: Type) -> &mut Self {
        self.text("alloca ").word(kind.keyword()).ty(held);
        if count != self.ctx.int(Type::I32, 1) {
            self.text(", ").typed(count);
        }
        self.align(align);
        if let Some(space @ 1..) = pointer.address_space() {
            self.text(", addrspace(").number(space).text(")");
        }
        self
    }

    /// A phi's values, each with its predecessor.
    fn incoming(&mut self, func: &Function, phi: Inst, edge_order: &[usize]) -> &mut Self {
        let operands = func.operands(phi);
        let preds = func.preds(func.block_of(phi));
        self.list(edge_order, |printer, &edge| {
            let value = operands.get(edge).copied().unwrap_or(Value::PENDING);
            printer.text("[ ").value(value).text(", ").block(preds[edge]).text(" ]");
        })
    }

    fn clauses(&mut self, cleanup: bool, clauses: &[Value]) -> &mut Self {
        self.text_if(cleanup, "\n          cleanup");
        for &clause in clauses {
            let is_filter = matches!(self.ctx.type_data(self.type_of(clause)), TypeData::Array { .. });
            let keyword = if is_filter { "filter " } else { "catch " };
            self.text("\n          ").text(keyword).typed(clause);
        }
        self
    }

    /// An index of `extractvalue` or `insertvalue`, which is unsigned and has no type.
    fn member_index(&mut self, &index: &Value) {
        match self.ctx.as_u64(index) {
            Some(number) => self.number(number),
            None => self.value(index),
        };
    }

    /// Two operands that share a type.
    #[inline(never)]
    fn pair(&mut self, left: Value, right: Value) -> &mut Self {
        self.typed(left).text(", ").value(right)
    }

    /// What `call`, `invoke` and `callbr` share.
    fn call(&mut self, func: &Function, inst: Inst) -> &mut Self {
        let (Some(signature), [callee, operands @ ..]) = (func.op(inst).signature(), func.operands(inst)) else {
            return self;
        };
        let site = self.ctx.signature(signature);
        let bundled: usize = site.bundles.iter().map(|&(_, count)| count as usize).sum();
        let (args, bundle_operands) = operands.split_at(operands.len().saturating_sub(bundled));
        self.convention(site.convention).attributes(site.ret_attrs);
        let space = self.type_of(*callee).address_space().unwrap_or(0);
        if self.is_explicit_code_space(space) && !matches!(func.op(inst), Op::CallBr(_)) {
            self.text("addrspace(").number(space).text(") ");
        }
        match self.ctx.type_data(site.ty) {
            TypeData::Function {
                ret, variadic: false, ..
            } => self.ty(ret),
            _ => self.ty(site.ty),
        };
        self.text(" ")
            .value(*callee)
            .text("(")
            .list(args.iter().enumerate(), |printer, (position, &arg)| {
                printer
                    .ty(printer.type_of(arg))
                    .text(" ")
                    .attributes(site.param(position))
                    .value(arg);
            });
        // A `musttail` call in a variadic function passes that function's further arguments on.
        if matches!(func.op(inst), Op::Call(_, TailKind::MustTail)) {
            let (_, _, is_variadic) = self.ctx.signature_types(self.ctx.function_signature(func.global()));
            self.text_if(is_variadic && !args.is_empty(), ", ")
                .text_if(is_variadic, "...");
        }
        self.text(")").group(site.attrs);
        if !site.bundles.is_empty() {
            let mut rest = bundle_operands;
            self.text(" [ ").list(&site.bundles, |printer, &(tag, count)| {
                printer
                    .quoted(tag)
                    .text("(")
                    .typed_list(rest.split_off(..count as usize).unwrap_or_default())
                    .text(")");
            });
            self.text(" ]");
        }
        self
    }
}
