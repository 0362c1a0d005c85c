//! What each argument, block and instruction of one function is called in the text.

use smallvec::SmallVec;

use crate::ir::spelling::{ShortText, Spell};
use crate::ir::{Block, Function, Inst, Type, Value};

/// The text of a short number with its sigil, with its length in the top byte; or else an index into the names.
#[derive(Clone, Copy, PartialEq)]
struct Spelling(u64);

impl Spelling {
    /// That of whatever is not in the function.
    const ERASED: Self = Self(u32::MAX as u64);
    /// Numbers from here on are too long, and are kept among the names.
    const SHORT_NUMBERS: u32 = 1_000_000;

    #[inline(always)]
    fn short_number(number: u32) -> Self {
        let digits = ShortText::decimal(number);
        Self(u64::from(b'%') | digits.bytes << 8 | (digits.len as u64 + 1) << 56)
    }

    #[inline(always)]
    fn short_text(self) -> Option<ShortText> {
        let Self(bytes) = self;
        let len = (bytes >> 56) as usize;
        (len > 0).then_some(ShortText { bytes, len })
    }
}

/// The spellings within one function.
pub(super) struct Locals {
    /// Arguments, then blocks, then instructions.
    spellings: Vec<Spelling>,
    first_block: usize,
    first_inst: usize,
    /// The names with their sigils, quoted where they must be, one after another.
    names: Vec<u8>,
    /// Where each name starts.
    name_starts: Vec<usize>,
    /// Each block's place in the text.
    places: Vec<u32>,
}

/// An entry of [`Locals::spellings`] that has a name.
struct Named<'a> {
    entry: usize,
    name: &'a str,
}

impl Locals {
    pub fn new(func: &Function) -> Self {
        let first_block = func.params().len();
        let first_inst = first_block + func.block_capacity();
        let mut locals = Self {
            spellings: vec![Spelling::ERASED; first_inst + func.inst_capacity()],
            first_block,
            first_inst,
            names: Vec::new(),
            name_starts: Vec::new(),
            places: vec![0; func.block_capacity()],
        };
        let mut next_number = 0;
        // Names are spelt last, once all are known.
        let mut named = Vec::new();
        for position in 0..first_block {
            locals.add(
                position,
                func.value_name(Value::arg(position)),
                &mut next_number,
                &mut named,
            );
        }
        for (block, place) in func.blocks().zip(0..) {
            locals.places[block.as_u32() as usize] = place;
            let name = match func.block_name(block) {
                // LLVM cannot take the address of a numbered block once its function has ended.
                "" if func.address_label(block).is_some() => "target",
                name => name,
            };
            locals.add(
                first_block + block.as_u32() as usize,
                name,
                &mut next_number,
                &mut named,
            );
            for inst in func.insts(block) {
                if func.ty(inst) != Type::VOID {
                    let entry = first_inst + inst.as_u32() as usize;
                    locals.add(entry, func.value_name(inst.into()), &mut next_number, &mut named);
                }
            }
        }
        if !named.is_empty() {
            locals.spell_names(named);
        }
        locals
    }

    #[inline(always)]
    fn add<'a>(&mut self, entry: usize, name: &'a str, next_number: &mut u32, named: &mut Vec<Named<'a>>) {
        if !name.is_empty() {
            named.push(Named { entry, name });
            return;
        }
        if *next_number < Spelling::SHORT_NUMBERS {
            self.spellings[entry] = Spelling::short_number(*next_number);
        } else {
            self.start_name(entry).number(*next_number);
        }
        *next_number += 1;
    }

    /// The first bearer keeps a name. Each later one gets the next suffix that no name in the function has.
    fn spell_names(&mut self, named: Vec<Named<'_>>) {
        let mut last_suffixes = foldhash::HashMap::with_capacity_and_hasher(named.len(), Default::default());
        let mut repeated = Vec::new();
        self.name_starts.reserve(named.len());
        for bearer in named {
            if last_suffixes.insert(bearer.name, 0u32).is_some() {
                repeated.push(bearer);
            } else {
                self.start_name(bearer.entry).name(bearer.name.as_bytes());
            }
        }
        let mut candidate = String::new();
        for Named { entry, name } in repeated {
            let mut suffix = last_suffixes[name];
            loop {
                suffix += 1;
                candidate.clear();
                candidate.extend([name, ".", itoa::Buffer::new().format(suffix)]);
                if !last_suffixes.contains_key(&*candidate) {
                    break;
                }
            }
            last_suffixes.insert(name, suffix);
            self.start_name(entry).name(candidate.as_bytes());
        }
    }

    /// Gives the buffer to which the rest of an entry's name must be appended.
    fn start_name(&mut self, entry: usize) -> &mut Vec<u8> {
        self.spellings[entry] = Spelling(self.name_starts.len() as u64);
        self.name_starts.push(self.names.len());
        self.names.text("%")
    }

    #[inline(always)]
    fn spelling(&self, entry: usize) -> Spelling {
        self.spellings.get(entry).copied().unwrap_or(Spelling::ERASED)
    }

    fn name(&self, Spelling(index): Spelling) -> &[u8] {
        match self.name_starts.get(index as usize..) {
            Some(&[start, end, ..]) => &self.names[start..end],
            Some(&[start]) => &self.names[start..],
            _ => b"%<erased>",
        }
    }

    #[inline(always)]
    fn write(&self, entry: usize, out: &mut Vec<u8>) {
        let spelling = self.spelling(entry);
        match spelling.short_text() {
            Some(text) => text.write(out),
            None => self.write_name(spelling, out),
        }
    }

    #[inline(never)]
    fn write_name(&self, spelling: Spelling, out: &mut Vec<u8>) {
        out.extend_from_slice(self.name(spelling));
    }

    #[inline(always)]
    pub fn write_arg(&self, position: usize, out: &mut Vec<u8>) {
        self.write(position, out);
    }

    #[inline(always)]
    pub fn write_inst(&self, inst: Inst, out: &mut Vec<u8>) {
        self.write(self.first_inst + inst.as_u32() as usize, out);
    }

    #[inline]
    pub fn write_block(&self, block: Block, out: &mut Vec<u8>) {
        self.write(self.first_block + block.as_u32() as usize, out);
    }

    /// Writes a block's spelling without its sigil.
    #[inline]
    pub fn write_label(&self, block: Block, out: &mut Vec<u8>) {
        let spelling = self.spelling(self.first_block + block.as_u32() as usize);
        match spelling.short_text() {
            Some(ShortText { bytes, len }) => ShortText {
                bytes: bytes >> 8,
                len: len - 1,
            }
            .write(out),
            None => out.extend_from_slice(&self.name(spelling)[1..]),
        }
    }

    pub fn has_name(&self, block: Block) -> bool {
        let spelling = self.spelling(self.first_block + block.as_u32() as usize);
        spelling.short_text().is_none() && !self.name(spelling)[1].is_ascii_digit()
    }

    /// The positions of the predecessors of a block that has phis, in the order of the text.
    #[inline]
    pub fn edge_order(&self, func: &Function, block: Block) -> SmallVec<[usize; 4]> {
        if func.first_phi(block).is_none() {
            return SmallVec::new();
        }
        let preds = func.preds(block);
        let mut order: SmallVec<[usize; 4]> = (0..preds.len()).collect();
        order.sort_unstable_by_key(|&index| self.places[preds[index].as_u32() as usize]);
        order
    }
}
