//! Takes what `gimli` writes into an image, with the addresses in it as relocations.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::gimli::write::{Address, EndianVec, RelocateWriter, Relocation, RelocationTarget};
use cranelift_codegen::gimli::{self, LittleEndian};
use cranelift_entity::EntityRef;

use super::image::{Image, Position, RELATIVE_32, SectionId, SectionKey, SectionKind, Target};

/// A place in the image, for `gimli`, whose symbols are our sections.
pub(super) fn address(position: Position) -> Address {
    Address::Symbol {
        symbol: position.section.index(),
        addend: position.offset as i64,
    }
}

#[derive(Clone)]
pub(super) struct DwarfWriter {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl Default for DwarfWriter {
    fn default() -> Self {
        Self {
            bytes: EndianVec::new(LittleEndian),
            relocations: Vec::new(),
        }
    }
}

impl RelocateWriter for DwarfWriter {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

impl DwarfWriter {
    pub fn add_to(&self, image: &mut Image, key: SectionKey, align: u64) {
        if self.bytes.slice().is_empty() {
            return;
        }
        let section = image.section(key);
        let start = image.append(section, self.bytes.slice(), align);
        for relocation in &self.relocations {
            let target = match relocation.target {
                RelocationTarget::Symbol(index) => SectionId::new(index),
                RelocationTarget::Section(id) => image.section(SectionKey::named(SectionKind::Debug, id.name())),
            };
            let application = relocation.eh_pe.map(gimli::DwEhPe::application);
            let kind = match relocation.size {
                _ if application == Some(gimli::DW_EH_PE_pcrel) => RELATIVE_32,
                4 => Reloc::Abs4,
                _ => Reloc::Abs8,
            };
            let at = start.plus(relocation.offset as u64);
            image.relocate(at, kind, Target::Section(target), relocation.addend);
        }
    }
}
