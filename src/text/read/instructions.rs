//! Instructions, apart from calls and the [operators](super::operators).

use smallvec::{SmallVec, smallvec};

use super::body::{BodyReader, UnreadPhi};
use super::constants::placeholders;
use super::error::Result;
use super::operators::{Operands, Operation};
use super::parser::Parser;
use crate::ir::{
    Access, Align, AtomicOrdering, Block, Flags, Inst, Op, Opaque, OpaqueRole, RmwOp, SlotKind, SyncScope, TailKind,
    Type, Value,
};

impl BodyReader<'_, '_, '_> {
    /// Reads an instruction up to its attachments. None where the text stood for no instruction.
    pub fn instruction(&mut self) -> Result<Option<Inst>> {
        let start = self.parser.text.position();
        let inst = match self.parser.text.word() {
            b"load" => self.load()?,
            b"store" => self.store()?,
            b"br" => self.branch()?,
            b"getelementptr" => self.element_address()?,
            b"call" => return self.call(TailKind::None),
            b"alloca" => self.alloca()?,
            b"phi" => self.phi(start)?,
            b"ret" => {
                let before = self.parser.text;
                let ty = self.parser.any_type()?;
                if ty != self.function.return_type() {
                    let ret = self.parser.ctx.type_name(self.function.return_type());
                    return Err(before.error(format!("this function returns `{ret}`")));
                }
                let value = if ty == Type::VOID { None } else { Some(self.value(ty)?) };
                self.terminate(Op::Return, value.as_slice(), &[])?
            }
            word => match self.parser.text.operator(word)? {
                Some((op, flags)) => {
                    let operation = self.operation(op, flags)?;
                    self.append(&operation)
                }
                None => return self.rare_instruction(start, word),
            },
        };
        Ok(Some(inst))
    }

    fn rare_instruction(&mut self, start: usize, word: &[u8]) -> Result<Option<Inst>> {
        Ok(Some(match word {
            b"tail" | b"musttail" | b"notail" => {
                self.parser.text.expect_word("call")?;
                return self.call(TailKind::from_keyword(word).unwrap_or_default());
            }
            b"invoke" => self.invoke()?,
            b"callbr" => self.call_branch()?,
            b"switch" => self.switch()?,
            b"unreachable" => self.terminate(Op::Unreachable, &[], &[])?,
            b"resume" => {
                let (_, exception) = self.typed_value()?;
                self.terminate(Op::Resume, &[exception], &[])?
            }
            b"indirectbr" => {
                let (_, address) = self.typed_value()?;
                self.parser.text.expect(b',')?;
                let targets = self.labels()?;
                self.terminate(Op::IndirectBr, &[address], &targets)?
            }
            b"landingpad" => self.landing_pad()?,
            b"atomicrmw" => self.read_modify_write()?,
            b"cmpxchg" => self.compare_exchange()?,
            b"fence" => {
                let scope = self.parser.sync_scope()?;
                let ordering = self.parser.ordering()?;
                self.append_plain(Op::Fence(ordering, scope), Type::VOID, &[])
            }
            b"va_arg" => {
                let (_, list) = self.typed_value()?;
                self.parser.text.expect(b',')?;
                let ty = self.parser.ty()?;
                self.append_plain(Op::VaArg, ty, &[list])
            }
            b"catchswitch" => self.catch_switch()?,
            b"catchpad" => self.funclet_pad("catchpad")?,
            b"cleanuppad" => self.funclet_pad("cleanuppad")?,
            b"catchret" => {
                let pad = self.token_after("from")?;
                self.parser.text.expect_word("to")?;
                let target = self.label()?;
                self.terminate(
                    self.opaque("catchret from #0 to ^0", OpaqueRole::Terminator),
                    &[pad],
                    &[target],
                )?
            }
            b"cleanupret" => {
                let pad = self.token_after("from")?;
                let mut succs = Vec::new();
                let template = format!("cleanupret from #0 {}", self.unwind_target(&mut succs)?);
                self.terminate(self.opaque(&template, OpaqueRole::Terminator), &[pad], &succs)?
            }
            _ => {
                let text = self.parser.text.at(start);
                let ends_block = text.peek() == b'}' || matches!({ text }.eat_label(), Ok(Some(_)));
                return Err(text.expected(if ends_block {
                    "a terminator such as `br` or `ret`"
                } else {
                    "an instruction"
                }));
            }
        }))
    }

    fn append_plain(&mut self, op: Op, ty: Type, operands: &[Value]) -> Inst {
        self.append_flagged(op, Flags::empty(), ty, operands)
    }

    #[inline(never)]
    fn append_flagged(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Inst {
        self.function
            .append(self.block, op, flags, ty, operands.iter().copied())
    }

    #[inline]
    pub fn append(&mut self, operation: &Operation) -> Inst {
        let Operation {
            op,
            flags,
            ty,
            operands,
        } = operation;
        self.append_flagged(*op, *flags, *ty, operands)
    }

    fn terminate(&mut self, op: Op, operands: &[Value], succs: &[Block]) -> Result<Inst> {
        self.terminate_with(op, Type::VOID, operands, succs)
    }

    pub fn terminate_with(&mut self, op: Op, ty: Type, operands: &[Value], succs: &[Block]) -> Result<Inst> {
        for &succ in succs {
            self.take_phi_entries(self.function.phis(succ).count())?;
        }
        Ok(self.function.append_terminator(self.block, op, ty, operands, succs))
    }

    /// A phi gets an operand for each edge whatever its text lists, which must not outgrow the text.
    fn take_phi_entries(&mut self, count: usize) -> Result<()> {
        let too_many = || {
            self.parser
                .text
                .error("the phis up to here have fewer entries than their blocks have edges")
        };
        self.phi_entries_left = self.phi_entries_left.checked_sub(count).ok_or_else(too_many)?;
        Ok(())
    }

    pub fn opaque(&self, template: &str, role: OpaqueRole) -> Op {
        Op::Opaque(Opaque {
            template: self.parser.ctx.string(template),
            role,
        })
    }

    #[inline]
    fn load(&mut self) -> Result<Inst> {
        let atomic = self.parser.text.eat_word("atomic");
        let volatile = self.parser.text.eat_word("volatile");
        let ty = self.parser.ty()?;
        let (_, address) = self.next_value()?;
        let access = self.parser.access(ty, atomic, volatile)?;
        Ok(self.append_plain(Op::Load(access), ty, &[address]))
    }

    #[inline]
    fn store(&mut self) -> Result<Inst> {
        let atomic = self.parser.text.eat_word("atomic");
        let volatile = self.parser.text.eat_word("volatile");
        let ((ty, value), (_, address)) = (self.typed_value()?, self.next_value()?);
        let access = self.parser.access(ty, atomic, volatile)?;
        Ok(self.append_plain(Op::Store(access), Type::VOID, &[value, address]))
    }

    fn read_modify_write(&mut self) -> Result<Inst> {
        let text = &mut self.parser.text;
        let volatile = text.eat_word("volatile");
        let op = text
            .eat_keyword(RmwOp::from_keyword)
            .ok_or_else(|| text.expected("an operation such as `add`"))?;
        let ((_, address), (ty, value)) = (self.typed_value()?, self.next_value()?);
        let access = self.parser.access(ty, true, volatile)?;
        Ok(self.append_plain(Op::AtomicRmw(op, access), ty, &[address, value]))
    }

    fn compare_exchange(&mut self) -> Result<Inst> {
        let weak = self.parser.text.eat_word("weak");
        let volatile = self.parser.text.eat_word("volatile");
        let ((_, address), (ty, expected), (_, new)) = (self.typed_value()?, self.next_value()?, self.next_value()?);
        let scope = self.parser.sync_scope()?;
        let ordering = self.parser.ordering()?;
        let failure = self.parser.ordering()?;
        let align = self
            .parser
            .trailing_alignment()?
            .unwrap_or_else(|| self.parser.natural_alignment(ty));
        let op = Op::CmpXchg {
            access: Access {
                align,
                volatile,
                ordering,
                scope,
            },
            failure,
            weak,
        };
        Ok(self.append_plain(
            op,
            self.parser.ctx.struct_type(&[ty, Type::I1]),
            &[address, expected, new],
        ))
    }

    fn alloca(&mut self) -> Result<Inst> {
        let kind = self.parser.text.eat_keyword(SlotKind::from_keyword).unwrap_or_default();
        let ty = self.parser.ty()?;
        let mut count = self.parser.ctx.int(Type::I32, 1);
        let mut align = None;
        let mut space = 0;
        while self.parser.text.eat_operand_comma() {
            if self.parser.text.eat_word("align") {
                align = Some(self.parser.alignment()?);
            } else if let Some(given) = self.parser.address_space()? {
                space = given;
            } else {
                count = self.typed_value()?.1;
            }
        }
        let align = align.unwrap_or_else(|| self.parser.preferred_alignment(ty));
        Ok(self.append_plain(Op::Alloca { ty, align, kind }, Type::ptr(space), &[count]))
    }

    fn element_address(&mut self) -> Result<Inst> {
        let start = self.parser.text.position();
        let flags = self.parser.text.address_flags();
        let (mut address, mut chain) = self.address(flags)?;
        let mut last = None;
        for step in chain.finish(self.parser, start)? {
            let inst = self.append_plain(step.op, step.ty, &[address, step.index]);
            if let Op::PtrAdd { .. } = step.op {
                self.function.set_flags(inst, flags);
            }
            (address, last) = (inst.into(), Some(inst));
        }
        Ok(last.expect("an address has at least one step"))
    }

    fn phi(&mut self, start: usize) -> Result<Inst> {
        if self.function.first_non_phi(self.block).is_some() {
            return Err(self.parser.text.error_since(start, "phis come first in their block"));
        }
        let flags = self.parser.text.flags(Flags::FAST);
        let ty = self.parser.ty()?;
        self.take_phi_entries(self.function.preds(self.block).len())?;
        let phi = self.function.add_phi(self.block, ty);
        self.function.set_flags(phi, flags);
        let text = &mut self.parser.text;
        self.scratch.phis.push(UnreadPhi {
            phi,
            start: self.statement_start,
            operands: text.position(),
        });
        while text.peek() == b'[' {
            text.skip_tree()?;
            if text.eat_operand_comma() && text.peek() != b'[' {
                return Err(text.expected("`[`"));
            }
        }
        Ok(phi)
    }

    fn branch(&mut self) -> Result<Inst> {
        if self.parser.text.peek() == b'l' {
            let target = self.label()?;
            return self.terminate(Op::Jump, &[], &[target]);
        }
        let condition = self.value_of_type(Type::I1)?;
        let succs = [self.next_label()?, self.next_label()?];
        self.terminate(Op::Branch, &[condition], &succs)
    }

    fn next_label(&mut self) -> Result<Block> {
        self.parser.text.expect(b',')?;
        self.label()
    }

    /// `[label %a, label %b]`
    pub fn labels(&mut self) -> Result<Vec<Block>> {
        self.parser.text.expect(b'[')?;
        let mut labels = Vec::new();
        while self.parser.text.next_item(labels.is_empty(), b']')? {
            labels.push(self.label()?);
        }
        Ok(labels)
    }

    fn switch(&mut self) -> Result<Inst> {
        let (ty, value) = self.typed_value()?;
        let mut operands = vec![value];
        let mut succs = vec![self.next_label()?];
        self.parser.text.expect(b'[')?;
        while !self.parser.text.eat(b']') {
            operands.push(self.parser.value_of_type(ty)?);
            succs.push(self.next_label()?);
        }
        self.terminate(Op::Switch, &operands, &succs)
    }

    fn landing_pad(&mut self) -> Result<Inst> {
        let ty = self.parser.ty()?;
        let cleanup = self.parser.text.eat_word("cleanup");
        let mut clauses = Vec::new();
        while self.parser.text.eat_word("catch") || self.parser.text.eat_word("filter") {
            clauses.push(self.parser.typed_value()?.1);
        }
        Ok(self.append_plain(Op::LandingPad { cleanup }, ty, &clauses))
    }

    fn token_after(&mut self, word: &str) -> Result<Value> {
        self.parser.text.expect_word(word)?;
        self.value(Type::TOKEN)
    }

    /// Reads `unwind ...`, adds its label to `succs`, and gives its part of the template.
    fn unwind_target(&mut self, succs: &mut Vec<Block>) -> Result<String> {
        self.parser.text.expect_word("unwind")?;
        if self.parser.text.eat_word("to") {
            return self
                .parser
                .text
                .expect_word("caller")
                .map(|()| "unwind to caller".to_owned());
        }
        succs.push(self.label()?);
        Ok(format!("unwind ^{}", succs.len() - 1))
    }

    fn catch_switch(&mut self) -> Result<Inst> {
        let parent = self.token_after("within")?;
        let mut succs = self.labels()?;
        let handlers = placeholders('^', 0..succs.len());
        let template = format!("catchswitch within #0 [{handlers}] {}", self.unwind_target(&mut succs)?);
        let op = self.opaque(&template, OpaqueRole::PadAndTerminator);
        self.terminate_with(op, Type::TOKEN, &[parent], &succs)
    }

    fn funclet_pad(&mut self, mnemonic: &str) -> Result<Inst> {
        let mut operands: SmallVec<[Value; 4]> = smallvec![self.token_after("within")?];
        self.parser.text.expect(b'[')?;
        while self.parser.text.next_item(operands.len() == 1, b']')? {
            operands.push(self.typed_value()?.1);
        }
        let template = format!("{mnemonic} within #0 [{}]", placeholders('$', 1..operands.len()));
        Ok(self.append_plain(self.opaque(&template, OpaqueRole::Pad), Type::TOKEN, &operands))
    }
}

impl Parser<'_, '_> {
    /// What follows the operands of an access to a value of type `ty`.
    #[inline]
    fn access(&mut self, ty: Type, atomic: bool, volatile: bool) -> Result<Access> {
        let (scope, ordering) = if atomic {
            (self.sync_scope()?, self.ordering()?)
        } else {
            Default::default()
        };
        let default = |parser: &Self| {
            if atomic {
                parser.natural_alignment(ty)
            } else {
                parser.ctx.align_of(ty)
            }
        };
        Ok(Access {
            align: self.trailing_alignment()?.unwrap_or_else(|| default(self)),
            volatile,
            ordering,
            scope,
        })
    }

    #[inline]
    fn trailing_alignment(&mut self) -> Result<Option<Align>> {
        if self.text.eat_prefix(", align ") || self.text.eat_comma_word("align") {
            self.alignment().map(Some)
        } else {
            Ok(None)
        }
    }

    fn natural_alignment(&self, ty: Type) -> Align {
        Align::of_offset(self.ctx.store_size(ty).unwrap_or(1).max(1))
    }

    /// LLVM aligns a slot beyond the ABI's need where the text is silent, and accesses may count on that.
    fn preferred_alignment(&self, ty: Type) -> Align {
        let word = Align::of_offset(8);
        self.ctx.align_of(ty).max(if ty.is_aggregate() {
            word
        } else {
            self.natural_alignment(ty).min(word)
        })
    }

    fn sync_scope(&mut self) -> Result<SyncScope> {
        let start = self.text.position();
        if !self.text.eat_word("syncscope") {
            return Ok(SyncScope::SYSTEM);
        }
        let name = self.parenthesised(Self::string)?;
        self.ctx
            .sync_scope(name)
            .ok_or_else(|| self.text.error_since(start, "a module has at most 256 scopes"))
    }

    fn ordering(&mut self) -> Result<AtomicOrdering> {
        let ordering =
            |word| AtomicOrdering::from_keyword(word).filter(|&ordering| ordering != AtomicOrdering::NotAtomic);
        self.text
            .eat_keyword(ordering)
            .ok_or_else(|| self.text.expected("an ordering such as `seq_cst`"))
    }
}
