//! A compiled module as sections, symbols and relocations: what an object file is written from, and the JIT loads.

use cranelift_codegen::binemit::Reloc;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::ir::{Global, Visibility};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SectionId(u32);
entity_impl!(SectionId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SymbolId(u32);
entity_impl!(SymbolId);

/// The section of stack maps. Its name is a C identifier, so that linkers mark its start and its end.
pub(super) const STACK_MAP_SECTION: &str = "swpp_stack_maps";

/// A distance of 32 bits from the place of the relocation, on either machine.
pub(super) const RELATIVE_32: Reloc = Reloc::X86PCRel4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum SectionKind {
    Code,
    ReadOnly,
    /// Read-only once the addresses in it have been filled in.
    Relocated,
    Data,
    Zeroed,
    ThreadData,
    ThreadZeroed,
    Unwind,
    Debug,
}

impl SectionKind {
    pub fn is_zeroed(self) -> bool {
        matches!(self, Self::Zeroed | Self::ThreadZeroed)
    }
}

/// What tells one section from another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct SectionKey {
    pub kind: SectionKind,
    /// None for the usual section of the kind.
    pub name: Option<String>,
    /// The group that the linker keeps or drops it with.
    pub comdat: Option<String>,
}

impl SectionKey {
    pub fn usual(kind: SectionKind) -> Self {
        Self {
            kind,
            name: None,
            comdat: None,
        }
    }

    pub fn named(kind: SectionKind, name: &str) -> Self {
        Self {
            name: Some(name.to_owned()),
            ..Self::usual(kind)
        }
    }
}

pub(super) struct Section {
    pub key: SectionKey,
    pub align: u64,
    pub size: u64,
    /// Empty if the section is zeroed.
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// Whether the linker must keep it though nothing refers to it.
    pub is_retained: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Target {
    /// Whichever definition the linker chooses.
    Symbol(SymbolId),
    Section(SectionId),
}

#[derive(Clone, Copy)]
pub(super) struct Relocation {
    pub offset: u64,
    pub kind: Reloc,
    pub target: Target,
    pub addend: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Position {
    pub section: SectionId,
    pub offset: u64,
}

impl Position {
    pub fn plus(self, bytes: u64) -> Self {
        Self {
            offset: self.offset.wrapping_add(bytes),
            ..self
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SymbolKind {
    Function,
    /// The resolver of an `ifunc`.
    Resolver,
    Variable,
    ThreadLocal,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Definition {
    Elsewhere,
    At(Position),
    /// Zeros, which the linker makes as large and as aligned as any file asks.
    Common {
        align: u64,
    },
}

pub(super) struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    pub binding: Binding,
    pub visibility: Visibility,
    pub definition: Definition,
    pub size: u64,
    /// What it stands for in the IR.
    pub global: Option<Global>,
}

#[derive(Default)]
pub(super) struct Image {
    pub sections: PrimaryMap<SectionId, Section>,
    pub symbols: PrimaryMap<SymbolId, Symbol>,
    section_ids: FxHashMap<SectionKey, SectionId>,
}

impl Image {
    /// The section with this key, which is made if there is none.
    pub fn section(&mut self, key: SectionKey) -> SectionId {
        *self.section_ids.entry(key).or_insert_with_key(|key| {
            self.sections.push(Section {
                key: key.clone(),
                align: 1,
                size: 0,
                bytes: Vec::new(),
                relocations: Vec::new(),
                is_retained: false,
            })
        })
    }

    /// Adds `size` zeros to a section.
    pub fn reserve(&mut self, id: SectionId, size: u64, align: u64) -> Position {
        let section = &mut self.sections[id];
        let offset = section.size.next_multiple_of(align);
        section.align = section.align.max(align);
        section.size = offset + size;
        if !section.key.kind.is_zeroed() {
            section.bytes.resize(section.size as usize, 0);
        }
        Position { section: id, offset }
    }

    pub fn write(&mut self, at: Position, bytes: &[u8]) {
        self.sections[at.section].bytes[at.offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn append(&mut self, id: SectionId, bytes: &[u8], align: u64) -> Position {
        let at = self.reserve(id, bytes.len() as u64, align);
        self.write(at, bytes);
        at
    }

    pub fn relocate(&mut self, at: Position, kind: Reloc, target: Target, addend: i64) {
        self.sections[at.section].relocations.push(Relocation {
            offset: at.offset,
            kind,
            target,
            addend,
        });
    }

    /// Makes `at` refer to this very place, whichever definition of a symbol there the linker chooses.
    pub fn relocate_to(&mut self, at: Position, kind: Reloc, place: Position) {
        self.relocate(at, kind, Target::Section(place.section), place.offset as i64);
    }
}
