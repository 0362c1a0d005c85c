//! The state that all parts of the grammar share. Each part adds its methods to [`Parser`] in a file of its own.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use rustc_hash::FxHashMap;

use super::MAX_NESTING;
use super::error::{Fault, Result};
use super::name_map::NameMap;
use super::scanner::{Name, Scanner};
use crate::ir::{Align, AttrSet, Context, Global, Md, MdOperand, Signature, Str, Type};

/// How many bytes short spellings of long constants may stand for in all, beyond a multiple of the input's size.
const EXPANSION_BASE: usize = 16 << 20;
const EXPANSION_PER_BYTE: usize = 16;

/// A named type, which is read when it is first needed.
pub(super) struct NamedType {
    pub start: usize,
    pub ty: OnceLock<Type>,
}

/// What the top level of the text defines. It is complete, and shared by all threads, before any body is read.
pub(super) struct Tables<'a> {
    pub types: HashMap<Name<'a>, NamedType>,
    pub attribute_groups: NameMap<'a, AttrSet>,
    pub globals: NameMap<'a, Global>,
    pub nodes: NameMap<'a, Md>,
    expansion_left: AtomicUsize,
}

impl Tables<'_> {
    pub fn new(text_length: usize) -> Self {
        let dense_limit = text_length / 8;
        Self {
            types: HashMap::default(),
            attribute_groups: NameMap::new(dense_limit),
            globals: NameMap::new(dense_limit),
            nodes: NameMap::new(dense_limit),
            expansion_left: text_length
                .saturating_mul(EXPANSION_PER_BYTE)
                .saturating_add(EXPANSION_BASE)
                .into(),
        }
    }
}

/// A call's result, the call itself, and each argument, with their attributes.
type SignatureKey = Box<[(Type, AttrSet)]>;

/// What has been interned already, so that the common case takes no lock and builds no list.
#[derive(Default)]
pub(super) struct Caches<'a> {
    pub strings: HashMap<&'a [u8], Str>,
    /// By place, then by spelling.
    pub attributes: [HashMap<&'a [u8], AttrSet>; 2],
    pub expressions: HashMap<&'a [u8], Md>,
    /// The name of a field, by its spelling with the colon.
    pub field_names: HashMap<u128, Str>,
    /// `DILocation`, which most nodes are.
    pub location_kind: Option<Str>,
    pub signatures: FxHashMap<Str, HashMap<SignatureKey, Signature>>,
    pub arrays: HashMap<(Type, u64), Type>,
}

/// A `blockaddress`, which can be checked only once its function has been read.
pub(super) struct BlockReference<'a> {
    pub function: Global,
    pub block: Name<'a>,
    pub label: Str,
    pub start: usize,
}

pub(super) struct Parser<'a, 'm> {
    pub text: Scanner<'a>,
    pub ctx: &'m Context,
    pub tables: &'m Tables<'a>,
    pub caches: Caches<'a>,
    pub block_references: Vec<BlockReference<'a>>,
    /// Where a constant expression stood that LLVM no longer has, and that must become instructions.
    pub dropped_expression: Option<usize>,
    /// How many constant expressions have been read.
    pub expression_count: usize,
    pub in_type_definition: bool,
    /// The fields so far of the nodes that are being read, the innermost last.
    pub fields: Vec<(Str, MdOperand)>,
    depth: u32,
    /// Levels that the outermost constant has beyond those of its text.
    extra_depth: usize,
}

impl<'a, 'm> Parser<'a, 'm> {
    pub fn new(text: Scanner<'a>, ctx: &'m Context, tables: &'m Tables<'a>) -> Self {
        Self {
            text,
            ctx,
            tables,
            caches: Caches::default(),
            block_references: Vec::new(),
            dropped_expression: None,
            expression_count: 0,
            in_type_definition: false,
            fields: Vec::new(),
            depth: 0,
            extra_depth: 0,
        }
    }

    #[inline]
    pub fn seek(&mut self, position: usize) -> &mut Self {
        self.text = self.text.at(position);
        self
    }

    /// Every recursion of the grammar goes through here.
    #[inline]
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.too_deep());
        }
        if self.depth == 0 {
            self.extra_depth = 0;
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Accounts for an address that becomes a chain of constants.
    pub fn deepen(&mut self, levels: usize) -> Result<()> {
        self.extra_depth += levels;
        if self.extra_depth > MAX_NESTING as usize {
            Err(self.too_deep())
        } else {
            Ok(())
        }
    }

    #[cold]
    pub fn too_deep(&self) -> Fault {
        let hint = if self.in_type_definition {
            ", or a type contains itself"
        } else {
            ""
        };
        self.text.error(format!(
            "nesting is deeper than the limit of {MAX_NESTING} levels{hint}"
        ))
    }

    /// Accounts for a constant that is much longer in memory than in the text.
    pub fn expand(&self, start: usize, bytes: u64) -> Result<()> {
        let take = |left: usize| left.checked_sub(usize::try_from(bytes).ok()?);
        match self
            .tables
            .expansion_left
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, take)
        {
            Ok(_) => Ok(()),
            Err(_) => Err(self
                .text
                .error_since(start, "wide constants take too much memory for an input of this size")),
        }
    }

    /// Reads `item, item, ...` up to and including `close`.
    #[inline]
    pub fn list<C: Default + Extend<T>, T>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<C> {
        let mut items = C::default();
        let mut is_first = true;
        while self.text.next_item(std::mem::take(&mut is_first), close)? {
            items.extend([item(self)?]);
        }
        Ok(items)
    }

    pub fn parenthesised<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.text.expect(b'(')?;
        let inner = read(self)?;
        self.text.expect(b')')?;
        Ok(inner)
    }

    /// Interns a word that is likely to come again.
    #[inline]
    pub fn intern(&mut self, word: &'a [u8]) -> Str {
        match self.caches.strings.get(word) {
            Some(&string) => string,
            None => *self.caches.strings.entry(word).or_insert(self.ctx.string(word)),
        }
    }

    pub fn string(&mut self) -> Result<Str> {
        Ok(self.ctx.string(self.text.string()?))
    }

    /// `bytes`, which were read since `start`, as text.
    pub fn utf8<'b>(&self, start: usize, bytes: &'b [u8]) -> Result<&'b str> {
        str::from_utf8(bytes).map_err(|_| self.text.error_since(start, "this is not valid UTF-8"))
    }

    /// The number after `align`.
    #[inline]
    pub fn alignment(&mut self) -> Result<Align> {
        let start = self.text.position();
        Align::new(self.text.unsigned()?).ok_or_else(|| {
            self.text
                .error_since(start, "an alignment is a power of two, at most 2^32")
        })
    }
}
