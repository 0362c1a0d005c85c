//! A function's body: its blocks, and the names of its values.
//!
//! The text is read once. A value that is used before its definition has a stand-in instruction until then. The
//! operands of phis are skipped and read last, when every value and every edge is known.

use std::borrow::Cow;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::attachments::AttachmentReader;
use super::error::{Fault, Result};
use super::name_map::NameMap;
use super::operators::Operands;
use super::parser::Parser;
use super::replay::Replay;
use super::scanner::Name;
use super::upgrade;
use crate::ir::{Block, Function, Global, Inst, Op, Position, Type, Value};

/// A body with more instructions than this keeps the tables that it was read into, since a copy would double them.
const MAX_COPIED_INSTS: usize = 1 << 16;

#[derive(Clone, Copy)]
pub(super) enum Local {
    Value(Value, Type),
    Block(Block),
    /// Used, and not yet defined.
    ForwardValue(Inst, Type),
    ForwardBlock(Block),
}

/// What a phi says of one predecessor.
#[derive(Clone, Copy)]
struct PhiEntry {
    phi: Inst,
    value: Value,
    /// How often it names that block: once for each edge from there.
    times: usize,
}

/// A phi whose operands are still to be read.
#[derive(Clone, Copy)]
pub(super) struct UnreadPhi {
    pub phi: Inst,
    /// Where its statement starts.
    pub start: usize,
    /// Where its operands start.
    pub operands: usize,
}

/// A body that is still to be read.
pub(super) struct BodyOutline<'a> {
    pub global: Global,
    pub span: std::ops::Range<usize>,
    pub params: Vec<(Option<Name<'a>>, usize)>,
}

/// Memory that is reused from one body to the next.
#[derive(Default)]
pub(super) struct Scratch<'a> {
    pub locals: NameMap<'a, Local>,
    pub replay: Replay,
    attachments: AttachmentReader,
    /// The tables that the last body was read into.
    spare_function: Option<Function>,
    /// The blocks that have a number instead of a name, for `blockaddress` to find.
    pub numbered_blocks: Vec<(u32, Block)>,
    /// Where each name that was used before its definition was first used.
    forward_uses: Vec<usize>,
    pub phis: Vec<UnreadPhi>,
    /// Where each instruction starts, by index, if that is wanted. It is for one body only.
    pub starts: Option<Vec<usize>>,
    pub old_lifetime_markers: Vec<Inst>,
    pub arguments: Vec<upgrade::Argument>,
}

pub(super) struct BodyReader<'a, 'm, 'r> {
    pub parser: &'r mut Parser<'a, 'm>,
    pub scratch: &'r mut Scratch<'a>,
    pub function: Function,
    pub block: Block,
    /// Where the statement at hand starts.
    pub statement_start: usize,
    /// The most entries of phis that the text could still hold.
    pub phi_entries_left: usize,
    next_number: u32,
    undefined_count: usize,
}

impl<'a, 'm> Operands<'a, 'm> for BodyReader<'a, 'm, '_> {
    const REPEATS_TYPE: bool = false;

    #[inline]
    fn parser(&mut self) -> &mut Parser<'a, 'm> {
        self.parser
    }

    #[inline]
    fn value(&mut self, ty: Type) -> Result<Value> {
        if self.parser.text.peek() != b'%' {
            return self.parser.value(ty);
        }
        let start = self.parser.text.position();
        let name = self.parser.text.name()?;
        match self.scratch.locals.get(&name) {
            Some(Local::Value(value, defined)) if defined == ty => Ok(value),
            local => self.forward_value(start, name, local, ty),
        }
    }
}

impl<'a, 'm, 'r> BodyReader<'a, 'm, 'r> {
    pub fn read(
        parser: &'r mut Parser<'a, 'm>,
        scratch: &'r mut Scratch<'a>,
        outline: &BodyOutline<'a>,
    ) -> Result<Box<Function>> {
        scratch.locals.reset(outline.span.len() / 4 + outline.params.len());
        scratch.forward_uses.clear();
        scratch.phis.clear();
        scratch.old_lifetime_markers.clear();
        parser.seek(outline.span.start).dropped_expression = None;
        scratch.numbered_blocks.clear();
        let function = match scratch.spare_function.take() {
            Some(spare) => Function::reusing(parser.ctx, outline.global, spare),
            None => Function::new(parser.ctx, outline.global),
        };
        let mut reader = Self {
            parser,
            scratch,
            function,
            block: Block::new(0),
            statement_start: 0,
            phi_entries_left: outline.span.len(),
            next_number: 0,
            undefined_count: 0,
        };
        for (position, (name, start)) in outline.params.iter().enumerate() {
            reader.define_value(
                *start,
                name.clone(),
                Value::arg(position),
                reader.function.params()[position],
            )?;
        }
        reader.blocks()?;
        reader.finish()?;
        let Self { function, scratch, .. } = reader;
        if function.inst_capacity() > MAX_COPIED_INSTS {
            return Ok(Box::new(function));
        }
        Ok(Box::new(scratch.spare_function.insert(function).exact_copy()))
    }

    fn blocks(&mut self) -> Result<()> {
        self.parser.text.expect(b'{')?;
        loop {
            self.start_block()?;
            while !self.statement()? {}
            // The order of use lists has no meaning.
            while self.parser.text.eat_word("uselistorder") {
                while !self.parser.text.eat(b',') {
                    self.parser.text.skip_tree()?;
                }
                self.parser.text.skip_tree()?;
            }
            if self.parser.text.eat(b'}') {
                return self.parser.text.expect_entity_end();
            }
        }
    }

    fn finish(&mut self) -> Result<()> {
        let mut incoming = SecondaryMap::new();
        for index in 0..self.scratch.phis.len() {
            self.phi_operands(self.scratch.phis[index], &mut incoming)?;
        }
        self.check_all_defined()?;
        upgrade::lifetime_markers(self.parser.ctx, &mut self.function, &self.scratch.old_lifetime_markers);
        if let Some(start) = self.parser.dropped_expression {
            upgrade::expand_expressions(self.parser.ctx, &mut self.function);
            self.note_starts(start);
        }
        Ok(())
    }

    /// Notes where the newest instructions come from.
    #[inline]
    fn note_starts(&mut self, start: usize) {
        if let Some(starts) = &mut self.scratch.starts {
            starts.resize(self.function.inst_capacity(), start);
        }
    }

    fn check_all_defined(&self) -> Result<()> {
        for &start in self.scratch.forward_uses.iter().filter(|_| self.undefined_count > 0) {
            let mut text = self.parser.text.at(start);
            let name = text.name()?;
            if let Some(Local::ForwardValue(..) | Local::ForwardBlock(_)) = self.scratch.locals.get(&name) {
                return Err(text.error_since(start, format!("`%{name}` is not defined")));
            }
        }
        Ok(())
    }

    fn start_block(&mut self) -> Result<()> {
        let start = self.parser.text.position();
        let label = self.parser.text.eat_label()?;
        let name = self.number(start, label)?;
        let previous = (self.function.block_count() > 0).then_some(self.block);
        self.block = match self.scratch.locals.get(&name) {
            None => self.function.add_block(),
            Some(Local::ForwardBlock(block)) => {
                self.undefined_count -= 1;
                block
            }
            Some(earlier) => return Err(self.conflict(start, &name, earlier, Type::LABEL)),
        };
        self.function.move_block(self.block, previous);
        match &name {
            Name::Number(number) => self.scratch.numbered_blocks.push((*number, self.block)),
            Name::Text(text) => self.function.set_block_name(self.block, &lossy(text)),
        }
        self.scratch.locals.insert(name, Local::Block(self.block));
        Ok(())
    }

    /// Reads an instruction or a debug record. Did it end the block?
    #[inline(always)]
    fn statement(&mut self) -> Result<bool> {
        let text = &mut self.parser.text;
        let start = text.position();
        self.statement_start = start;
        let name = match text.peek() {
            b'#' => return self.debug_record().map(|()| false),
            b'%' => Some(text.assigned_name()?),
            _ => None,
        };
        let first = self.function.inst_capacity();
        let Some(inst) = self.recall_instruction()? else {
            return Ok(false);
        };
        if self.parser.text.peek() == b',' {
            let attached = self.scratch.attachments.read(self.parser)?;
            // An address may have become several instructions.
            self.function
                .attach_to_newest(first, inst, attached.others, attached.location);
        }
        self.note_starts(start);
        let is_last = self.function.op(inst).is_terminator();
        match (self.function.ty(inst), name) {
            (Type::VOID, None) => {}
            (Type::VOID, Some(_)) => {
                let text = self.parser.text.at(start);
                return Err(text.error("this instruction has no result to name"));
            }
            (ty, Some(Name::Number(number))) if self.define_next(number, inst.into(), ty) => {}
            (ty, name) => self.define_value(start, name, inst.into(), ty)?,
        }
        Ok(is_last)
    }

    /// As [`Self::define_value`] for the next number, where nothing has used that yet. False for any other.
    #[inline(always)]
    fn define_next(&mut self, number: u32, value: Value, ty: Type) -> bool {
        let Some(entry @ None) = self.scratch.locals.numbered_entry(number) else {
            return false;
        };
        if number != self.next_number {
            return false;
        }
        *entry = Some(Local::Value(value, ty));
        self.next_number = number.saturating_add(1);
        true
    }

    /// The name of a new value or block: the next number unless one is given.
    #[inline(always)]
    fn number(&mut self, start: usize, name: Option<Name<'a>>) -> Result<Name<'a>> {
        let number = match name {
            None => self.next_number,
            Some(Name::Number(number)) if number >= self.next_number => number,
            Some(Name::Number(_)) => return Err(self.falling_number(start)),
            Some(text) => return Ok(text),
        };
        self.next_number = number.saturating_add(1);
        Ok(Name::Number(number))
    }

    #[cold]
    fn falling_number(&self, start: usize) -> Fault {
        let message = format!("numbers must rise, so this must be `%{}` or higher", self.next_number);
        self.parser.text.at(start).error(message)
    }

    fn define_value(&mut self, start: usize, name: Option<Name<'a>>, value: Value, ty: Type) -> Result<()> {
        let name = self.number(start, name)?;
        if let Name::Text(text) = &name {
            self.function.set_value_name(value, &lossy(text));
        }
        match self.scratch.locals.insert(name.clone(), Local::Value(value, ty)) {
            None => {}
            Some(Local::ForwardValue(stand_in, used)) if used == ty => {
                self.undefined_count -= 1;
                self.function.replace(stand_in, value);
            }
            Some(earlier) => return Err(self.conflict(start, &name, earlier, ty)),
        }
        Ok(())
    }

    #[cold]
    fn conflict(&self, start: usize, name: &Name<'a>, earlier: Local, ty: Type) -> Fault {
        let message = match earlier {
            Local::Value(..) | Local::Block(_) => format!("`%{name}` is defined twice"),
            _ => {
                let defined = self.parser.ctx.type_name(ty);
                let used = self.parser.ctx.type_name(earlier.ty());
                format!("`%{name}` has type `{defined}`, but is used above as `{used}`")
            }
        };
        self.parser.text.at(start).error(message)
    }

    #[cold]
    fn misused(&self, start: usize, name: &Name<'a>, local: Local, ty: Type) -> Fault {
        let defined = self.parser.ctx.type_name(local.ty());
        let used = self.parser.ctx.type_name(ty);
        self.parser.text.error_since(
            start,
            format!("`%{name}` has type `{defined}`, but is used as `{used}`"),
        )
    }

    fn note_forward(&mut self, start: usize, name: Name<'a>, local: Local) {
        self.scratch.locals.insert(name, local);
        self.scratch.forward_uses.push(start);
        self.undefined_count += 1;
    }

    #[inline(never)]
    fn forward_value(&mut self, start: usize, name: Name<'a>, local: Option<Local>, ty: Type) -> Result<Value> {
        match local {
            None => {
                let stand_in = self.function.insert(Position::End(self.block), Op::Freeze, ty, &[]);
                self.note_forward(start, name, Local::ForwardValue(stand_in, ty));
                Ok(stand_in.into())
            }
            Some(Local::ForwardValue(stand_in, used)) if used == ty => Ok(stand_in.into()),
            Some(local) => Err(self.misused(start, &name, local, ty)),
        }
    }

    /// `label %name`
    #[inline]
    pub fn label(&mut self) -> Result<Block> {
        self.parser.text.expect_word("label")?;
        self.block_name()
    }

    /// As [`Self::block_name`], for the name at `sigil`. It may move the cursor.
    #[inline]
    pub fn block_at(&mut self, sigil: usize) -> Result<Block> {
        self.parser.text.jump_to(sigil);
        self.block_name()
    }

    fn block_name(&mut self) -> Result<Block> {
        let start = self.parser.text.position();
        if self.parser.text.peek() != b'%' {
            return Err(self.parser.text.expected("the name of a block"));
        }
        let name = self.parser.text.name()?;
        match self.scratch.locals.get(&name) {
            Some(Local::Block(block) | Local::ForwardBlock(block)) => Ok(block),
            Some(local) => Err(self.misused(start, &name, local, Type::LABEL)),
            None => {
                let block = self.function.add_block();
                self.note_forward(start, name, Local::ForwardBlock(block));
                Ok(block)
            }
        }
    }

    /// `incoming` holds, for each block, the entry of the last phi that named it.
    fn phi_operands(&mut self, unread: UnreadPhi, incoming: &mut SecondaryMap<Block, Option<PhiEntry>>) -> Result<()> {
        let phi = unread.phi;
        self.parser.seek(unread.operands);
        let ty = self.function.ty(phi);
        let block = self.function.block_of(phi);
        let mut count = 0;
        while self.parser.text.peek() == b'[' {
            let start = self.parser.text.position();
            self.parser.text.advance(1);
            let value = self.value(ty)?;
            self.parser.text.expect(b',')?;
            let pred = self.block_name()?;
            self.parser.text.expect(b']')?;
            let earlier = incoming[pred].filter(|entry| entry.phi == phi);
            if earlier.is_some_and(|earlier| earlier.value != value) {
                let message = "this phi has another value for this block";
                return Err(self.parser.text.error_since(start, message));
            }
            let times = earlier.map_or(0, |earlier| earlier.times) + 1;
            incoming[pred] = Some(PhiEntry { phi, value, times });
            count += 1;
            if !self.parser.text.eat_operand_comma() {
                break;
            }
        }
        let edges = self.function.preds(block).len();
        let mut matches = count == edges;
        for index in 0..edges {
            match &mut incoming[self.function.preds(block)[index]] {
                Some(entry) if entry.phi == phi && entry.times > 0 => {
                    entry.times -= 1;
                    self.function.set_operand(phi, index, entry.value);
                }
                _ => matches = false,
            }
        }
        if matches {
            return Ok(());
        }
        self.check_all_defined()?;
        let message = format!("a phi has one entry for each edge into its block, and these do not match its {edges}");
        Err(self.parser.text.error_since(unread.start, message))
    }
}

/// As [`String::from_utf8_lossy`], and quicker for a name that is valid.
fn lossy(name: &[u8]) -> Cow<'_, str> {
    str::from_utf8(name).map_or_else(|_| String::from_utf8_lossy(name), Cow::Borrowed)
}

impl Local {
    fn ty(self) -> Type {
        match self {
            Self::Value(_, ty) | Self::ForwardValue(_, ty) => ty,
            Self::Block(_) | Self::ForwardBlock(_) => Type::LABEL,
        }
    }
}
