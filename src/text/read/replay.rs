//! Reading an instruction by recalling an earlier one that was spelt alike.
//!
//! Once the names of operands are left out, a module spells few different instructions. So each is first reduced to a
//! key, in which each name is a *hole* that keeps only its type:
//!
//! ```text
//! %7 = getelementptr inbounds %struct.s, ptr %6, i32 0, i32 2, !dbg !9
//!      getelementptr inbounds %struct.s, ptr %<ptr>, i32 0, i32 2, !
//! ```
//!
//! The grammar reads the first instruction that has a key, and what it made is kept as a template. Later ones just fill
//! the template's holes. Nothing here knows the grammar of any instruction, and nothing here reports an error: whatever
//! is in doubt goes to the grammar.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::body::{BodyReader, Local};
use super::error::Result;
use super::memo::Memo;
use super::name_map::NameMap;
use super::parser::Parser;
use super::scanner::{Name, Scanner};
use crate::ir::{Block, Flags, Inst, Op, Type, Value};

// In a key, the number after each `%` or `@` says how the name was taken: it is one of these, plus a type.
const HOLE: u64 = 0;
const NAMED_TYPE: u64 = 1 << 32;
const SPELT_OUT: u64 = 2 << 32;

/// One instruction of a template. Each hole among its operands is [`Value::PENDING`].
struct Step {
    op: Op,
    flags: Flags,
    ty: Type,
    operands: SmallVec<[Value; 4]>,
}

struct Template {
    first: Step,
    /// The further steps of an address. Each has the one before as an operand ahead of those listed.
    further: Box<[Step]>,
    /// For a `ret`, the type that the function must return.
    returned: Option<Type>,
    is_old_lifetime_marker: bool,
}

/// The templates so far, and the instruction at hand.
#[derive(Default)]
pub(super) struct Replay {
    templates: Memo<Template>,
    holes: Holes,
}

#[derive(Default)]
struct Holes {
    /// What is in the holes that name values.
    values: Vec<Value>,
    /// Where each other hole is. It names a block, or else something that is not defined yet.
    labels: Vec<usize>,
}

/// What a `%` or an `@` starts.
struct Mention {
    /// What stands for it in the key.
    word: u64,
    end: usize,
}

/// The state before the grammar read an instruction, which shows what that has done.
struct Before {
    first_inst: usize,
    old_lifetime_markers: usize,
    expressions: usize,
}

impl Scanner<'_> {
    /// Where the next statement starts, if the line end at `position` is surely followed by one. Anything else might
    /// continue the instruction before, as `to label` does.
    #[inline(always)]
    pub fn statement_after(&self, position: usize) -> Option<usize> {
        let is_next = |start| self.has_at(position, start);
        if self.has_at(position, b"\n  %")
            || self.has_at(position, b"\n  store ")
            || is_next(b"\n  call ")
            || is_next(b"\n  br la")
        {
            return Some(position + 3);
        }
        self.other_statement_after(position)
    }

    fn other_statement_after(&self, position: usize) -> Option<usize> {
        let next = self.at(position);
        let is_statement = match next.rest() {
            [b'%' | b'}' | b'0'..=b'9', ..] | [b'#', b'd', ..] | [b'b', b'r', b' ', ..] => true,
            _ => {
                let is_mnemonic = matches!(
                    next.peek_word(),
                    b"store" | b"call" | b"ret" | b"invoke" | b"tail" | b"switch" | b"unreachable" | b"resume"
                );
                is_mnemonic || next.at_bare_label()
            }
        };
        is_statement.then_some(next.position())
    }
}

impl Replay {
    /// Makes the key of the next instruction, and says where that seems to end: at the comma before its attachments,
    /// or at the next statement.
    #[inline(never)]
    fn make_key<'a>(&mut self, parser: &Parser<'a, '_>, locals: &NameMap<'a, Local>) -> Option<usize> {
        let text = &parser.text;
        let mut position = text.position();
        // The operands of a phi are read last.
        if text.has_at(position, b"phi ") {
            return None;
        }
        let holes = &mut self.holes;
        holes.values.clear();
        holes.labels.clear();
        let mut key = self.templates.new_key();
        let end = loop {
            let stop = key.push_text(text, position, *b"%@!\n")?;
            let mention = match text.byte(stop) {
                b'%' => match text.number_at(stop) {
                    Some((number, end)) => holes.local(locals.get(&Name::Number(number)), stop, end)?,
                    None => holes.named(parser, locals, stop)?,
                },
                b'@' => holes.global(parser, stop)?,
                b'!' if text.has_at(stop - 2, b", ") => break stop - 2,
                b'!' => return None,
                _ if let Some(next) = text.statement_after(stop) => break next,
                _ => {
                    position = stop + 1;
                    continue;
                }
            };
            if !key.push_number(mention.word) {
                return None;
            }
            position = mention.end;
        };
        key.finish();
        Some(end)
    }
}

impl Holes {
    /// A name after `%` that is no number.
    #[inline(never)]
    fn named<'a>(&mut self, parser: &Parser<'a, '_>, locals: &NameMap<'a, Local>, sigil: usize) -> Option<Mention> {
        let (name, end) = parser.text.text_name_at(sigil).ok()?;
        let name = Name::Text(name);
        let Some(named) = parser.tables.types.get(&name) else {
            return self.local(locals.get(&name), sigil, end);
        };
        let word = NAMED_TYPE | u64::from(named.ty.get()?.bits());
        Some(Mention { word, end })
    }

    #[inline(always)]
    fn local(&mut self, local: Option<Local>, sigil: usize, end: usize) -> Option<Mention> {
        let ty = if let Some(Local::Value(value, ty)) = local {
            self.values.push(value);
            ty
        } else if let Some(Local::ForwardValue(..)) = local {
            std::hint::cold_path();
            return None;
        } else {
            self.labels.push(sigil);
            Type::LABEL
        };
        let word = HOLE | u64::from(ty.bits());
        Some(Mention { word, end })
    }

    /// How a call is read depends on which intrinsic it calls, so the name of one is no hole.
    #[inline(never)]
    fn global(&mut self, parser: &Parser<'_, '_>, sigil: usize) -> Option<Mention> {
        let text = &parser.text;
        if text.has_at(sigil, b"@llvm.") {
            return Some(Mention {
                word: SPELT_OUT,
                end: sigil + "@llvm.".len(),
            });
        }
        let (name, end) = match text.number_at(sigil) {
            Some((number, end)) => (Name::Number(number), end),
            None => match text.text_name_at(sigil).ok()? {
                (quoted, _) if quoted.starts_with(b"llvm.") => return None,
                (name, end) => (Name::Text(name), end),
            },
        };
        let global = parser.tables.globals.get(&name)?.into();
        self.values.push(global);
        let word = HOLE | u64::from(parser.ctx.constant_type(global).bits());
        Some(Mention { word, end })
    }
}

impl BodyReader<'_, '_, '_> {
    /// As [`Self::instruction`], and quicker if one like it has been read before.
    #[inline(always)]
    pub fn recall_instruction(&mut self) -> Result<Option<Inst>> {
        let Some(end) = self.scratch.replay.make_key(self.parser, &self.scratch.locals) else {
            return self.instruction();
        };
        let Replay { templates, holes } = &self.scratch.replay;
        let Some(template) = templates.get() else {
            return self.learn_instruction(end);
        };
        let mut values = holes.values.iter();
        let mut fill = |&operand: &Value| match operand {
            Value::PENDING => *values.next().expect("equal keys have as many holes"),
            constant => constant,
        };
        let Step { op, flags, ty, .. } = template.first;
        let operands = template.first.operands.iter().map(&mut fill);
        if op.is_terminator() {
            if template.returned.is_some_and(|ty| ty != self.function.return_type()) {
                return self.instruction();
            }
            let mut filled = SmallVec::<[Value; 8]>::new();
            for operand in operands {
                filled.push(operand);
            }
            return self.recall_terminator(op, ty, &filled, end).map(Some);
        }
        let mut inst = self.function.append(self.block, op, flags, ty, operands);
        for step in &template.further {
            let operands = [inst.into(), fill(&step.operands[0])].into_iter();
            inst = self.function.append(self.block, step.op, step.flags, step.ty, operands);
        }
        if template.is_old_lifetime_marker {
            self.scratch.old_lifetime_markers.push(inst);
        }
        self.parser.text.jump_to(end);
        Ok(Some(inst))
    }

    fn recall_terminator(&mut self, op: Op, ty: Type, operands: &[Value], end: usize) -> Result<Inst> {
        let succs = self.labelled_blocks()?;
        self.parser.text.jump_to(end);
        self.terminate_with(op, ty, operands, &succs)
    }

    #[inline(always)]
    fn labelled_blocks(&mut self) -> Result<SmallVec<[Block; 4]>> {
        let mut blocks = SmallVec::new();
        for index in 0..self.scratch.replay.holes.labels.len() {
            blocks.push(self.block_at(self.scratch.replay.holes.labels[index])?);
        }
        Ok(blocks)
    }

    /// Has the grammar read an instruction whose key is new, and keeps a template if the key tells all of it.
    #[inline(never)]
    fn learn_instruction(&mut self, end: usize) -> Result<Option<Inst>> {
        let before = Before {
            first_inst: self.function.inst_capacity(),
            old_lifetime_markers: self.scratch.old_lifetime_markers.len(),
            expressions: self.parser.expression_count,
        };
        let last = self.instruction()?;
        // In a string or a comment, a sigil or a line end is not what the key took it for.
        let is_plain = !self.scratch.replay.templates.key_holds_any(*b"\";/");
        if is_plain
            && self.parser.text.position() == end
            && let Some(last) = last
            && let Some(template) = self.template(&before, last)
        {
            self.scratch.replay.templates.insert(template);
        }
        Ok(last)
    }

    /// The template of what the grammar has just made, if the holes are its operands and successors, in their order.
    fn template(&self, before: &Before, last: Inst) -> Option<Template> {
        let function = &self.function;
        // A constant expression may be folded, by what is known of the globals in it.
        if self.parser.expression_count != before.expressions || !self.labels_are_successors(last) {
            return None;
        }
        let mut holes = self.scratch.replay.holes.values.iter().peekable();
        let mut step = |inst: Inst, given: &[Value]| {
            let mut operands = SmallVec::with_capacity(given.len());
            for &operand in given {
                if holes.next_if_eq(&&operand).is_some() {
                    operands.push(Value::PENDING);
                } else if operand.is_constant() && operand != Value::PENDING {
                    operands.push(operand);
                } else {
                    return None;
                }
            }
            Some(Step {
                op: function.op(inst),
                flags: function.flags(inst),
                ty: function.ty(inst),
                operands,
            })
        };
        let first_inst = Inst::new(before.first_inst);
        let first = step(first_inst, function.operands(first_inst))?;
        let mut further = Vec::new();
        for index in before.first_inst + 1..function.inst_capacity() {
            match *function.operands(Inst::new(index)) {
                [base, offset] if base == Inst::new(index - 1).into() => {
                    further.push(step(Inst::new(index), &[offset])?)
                }
                _ => return None,
            }
        }
        if holes.next().is_some() || first.op == Op::Phi {
            return None;
        }
        Some(Template {
            returned: (first.op == Op::Return).then_some(function.return_type()),
            first,
            further: further.into(),
            is_old_lifetime_marker: self.scratch.old_lifetime_markers.len() > before.old_lifetime_markers,
        })
    }

    fn labels_are_successors(&self, last: Inst) -> bool {
        let labelled = |&sigil: &usize| match self.scratch.locals.get(&self.parser.text.at(sigil).name().ok()?)? {
            Local::Block(block) | Local::ForwardBlock(block) => Some(block),
            Local::Value(..) | Local::ForwardValue(..) => None,
        };
        let succs = if self.function.op(last).is_terminator() {
            self.function.succs(self.block)
        } else {
            &[]
        };
        let labels = &self.scratch.replay.holes.labels;
        labels.iter().map(labelled).eq(succs.iter().copied().map(Some))
    }
}
