//! An image in this process's memory: where its sections lie, and how its relocations are filled in.

use cranelift_codegen::binemit::Reloc;
use cranelift_entity::SecondaryMap;
use object::write::{self, SymbolSection};
use rustc_hash::FxHashMap;

use super::memory::Memory;
use crate::native::error::{NativeError, module_error};
use crate::native::image::{
    Definition, Image, Position, RELATIVE_32, Relocation, SectionId, SectionKind, SymbolId, SymbolKind, Target,
};
use crate::native::machine::Machine;
use crate::native::object_file::empty_object;
use crate::native::stubs;

/// The size of a [`stubs::far_jump`], whose second half is the address and so serves as an entry of the offset table.
const JUMP_SIZE: usize = 16;

pub(super) struct Placed {
    pub image: Image,
    pub machine: Machine,
    pub memory: Memory,
    /// Zero for those that are not loaded.
    pub section_addresses: SecondaryMap<SectionId, usize>,
    /// Where the next far jump goes, and where that to each symbol is.
    next_jump: usize,
    jumps: FxHashMap<SymbolId, usize>,
}

impl Placed {
    /// Gives each section its address. All that is never written goes with the code.
    pub fn new(mut image: Image, machine: Machine) -> Result<Self, NativeError> {
        for section in image.sections.values_mut() {
            if section.key.kind == SectionKind::Unwind {
                // A zero length ends the table.
                section.bytes.extend([0; 4]);
                section.size += 4;
            }
        }
        // A section may be more aligned than a page, so each is given room for the worst padding.
        let room = |is_wanted: fn(SectionKind) -> bool| -> usize {
            let sections = image.sections.values().filter(|section| is_wanted(section.key.kind));
            sections.map(|section| (section.size + section.align) as usize).sum()
        };
        let jumps_size = JUMP_SIZE * image.symbols.len();
        let memory = Memory::new(jumps_size + room(goes_with_code), room(is_writable)).map_err(module_error)?;

        let mut section_addresses = SecondaryMap::new();
        let mut next_code = memory.code.start + jumps_size;
        let mut next_data = memory.data.start;
        // The sections of code come first and together, as one range for a debugger.
        let mut sections: Vec<_> = image.sections.iter().collect();
        sections.sort_by_key(|(_, section)| section.key.kind != SectionKind::Code);
        for (id, section) in sections {
            let next = match section.key.kind {
                kind if is_writable(kind) => &mut next_data,
                kind if goes_with_code(kind) => &mut next_code,
                _ => continue,
            };
            section_addresses[id] = next.next_multiple_of(section.align as usize);
            *next = section_addresses[id] + section.size as usize;
        }
        Ok(Self {
            next_jump: memory.code.start,
            jumps: FxHashMap::default(),
            image,
            machine,
            memory,
            section_addresses,
        })
    }

    pub fn address(&self, position: Position) -> usize {
        self.section_addresses[position.section].wrapping_add(position.offset as usize)
    }

    /// Fills in the relocations, given the address of every symbol, and copies the sections to their places.
    pub fn load(&mut self, symbols: &SecondaryMap<SymbolId, usize>) -> Result<(), NativeError> {
        for id in self.image.sections.keys() {
            let section = &mut self.image.sections[id];
            let relocations = std::mem::take(&mut section.relocations);
            let mut bytes = std::mem::take(&mut section.bytes);
            for relocation in &relocations {
                self.apply(symbols, id, relocation, &mut bytes)?;
            }
            if self.section_addresses[id] != 0 {
                self.memory.write(self.section_addresses[id], &bytes);
            }
            self.image.sections[id].bytes = bytes;
        }
        self.memory.make_executable().map_err(module_error)
    }

    /// A jump to `address`, which is that of `target`, near enough for any of the module's code.
    fn jump_to(&mut self, target: Target, address: usize) -> usize {
        let Target::Symbol(symbol) = target else {
            return address;
        };
        *self.jumps.entry(symbol).or_insert_with(|| {
            let jump = self.next_jump;
            self.memory
                .write(jump, &stubs::far_jump(self.machine.architecture, address as u64));
            self.next_jump += JUMP_SIZE;
            jump
        })
    }

    fn apply(
        &mut self,
        symbols: &SecondaryMap<SymbolId, usize>,
        section: SectionId,
        relocation: &Relocation,
        bytes: &mut [u8],
    ) -> Result<(), NativeError> {
        let Relocation {
            kind, target, addend, ..
        } = *relocation;
        let at = relocation.offset as usize;
        let place = self.section_addresses[section] + at;
        let address = match target {
            Target::Symbol(symbol) => symbols[symbol],
            Target::Section(section) => self.section_addresses[section],
        };
        let distance_to = |address: usize| (address.wrapping_sub(place) as i64).wrapping_add(addend);
        let reaches = |address: usize, bits: u32| matches!(distance_to(address) >> (bits - 1), 0 | -1);
        let too_far = || module_error("two parts of the program are too far apart for a relative address");
        let old = u32::from_le_bytes(*bytes[at..].first_chunk().expect("a relocation lies in its section"));
        let word = match kind {
            Reloc::Abs8 => {
                bytes[at..at + 8].copy_from_slice(&(address as i64).wrapping_add(addend).to_le_bytes());
                return Ok(());
            }
            Reloc::Abs4 => (address as i64 + addend) as u32,
            RELATIVE_32 if !reaches(address, 32) => return Err(too_far()),
            RELATIVE_32 | Reloc::X86CallPCRel4 if reaches(address, 32) => distance_to(address) as u32,
            Reloc::X86CallPCRel4 => distance_to(self.jump_to(target, address)) as u32,
            Reloc::X86GOTPCRel4 if reaches(address, 32) => {
                // `lea` in place of the load from the table.
                bytes[at - 2] = 0x8d;
                distance_to(address) as u32
            }
            Reloc::X86GOTPCRel4 => distance_to(self.jump_to(target, address) + 8) as u32,
            Reloc::Arm64Call => {
                let callee = if reaches(address, 28) {
                    address
                } else {
                    self.jump_to(target, address)
                };
                if !reaches(callee, 28) {
                    return Err(too_far());
                }
                old | (distance_to(callee) >> 2) as u32 & 0x03ff_ffff
            }
            Reloc::Aarch64AdrGotPage21 => {
                let pages = ((self.jump_to(target, address) + 8) >> 12).wrapping_sub(place >> 12) as u32;
                old | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5
            }
            Reloc::Aarch64Ld64GotLo12Nc => old | ((self.jump_to(target, address) + 8) as u32 & 0xfff) >> 3 << 10,
            _ => return Err(module_error(format_args!("the JIT has no relocation for {kind}"))),
        };
        bytes[at..at + 4].copy_from_slice(&word.to_le_bytes());
        Ok(())
    }

    /// The address, size and name of each function.
    pub fn functions(&self) -> impl Iterator<Item = (usize, u64, &str)> {
        self.image
            .symbols
            .values()
            .filter_map(|symbol| match (symbol.kind, symbol.definition) {
                (SymbolKind::Function, Definition::At(position)) => {
                    Some((self.address(position), symbol.size, &*symbol.name))
                }
                _ => None,
            })
    }

    /// An ELF file that describes the loaded code to a debugger: its names, its frames and its line tables.
    pub fn debug_file(&self) -> Result<Vec<u8>, NativeError> {
        let mut object = empty_object(self.machine);
        let start = self.memory.code.start;
        let end = self.functions().map(|(address, size, _)| address + size as usize).max();
        let text = object.add_section(Vec::new(), ".text".into(), object::SectionKind::UninitializedData);
        object.append_section_bss(text, (end.unwrap_or(start) - start) as u64, 1);
        object.section_mut(text).flags = object::SectionFlags::Elf {
            sh_flags: (object::elf::SHF_ALLOC | object::elf::SHF_EXECINSTR).into(),
        };
        let mut addresses = vec![start];
        for (id, section) in &self.image.sections {
            let (name, kind) = match (&section.key.name, section.key.kind) {
                (Some(name), SectionKind::Debug) => (name, object::SectionKind::Debug),
                (Some(name), SectionKind::Unwind) => (name, object::SectionKind::ReadOnlyData),
                _ => continue,
            };
            let added = object.add_section(Vec::new(), name.clone().into(), kind);
            object.set_section_data(added, &section.bytes[..], 1);
            addresses.push(self.section_addresses[id]);
        }
        for (address, size, name) in self.functions() {
            object.add_symbol(write::Symbol {
                name: name.into(),
                value: (address - start) as u64,
                size,
                kind: object::SymbolKind::Text,
                scope: object::SymbolScope::Dynamic,
                weak: false,
                section: SymbolSection::Section(text),
                flags: object::SymbolFlags::None,
            });
        }
        let mut file = object.write().map_err(module_error)?;
        set_section_addresses(&mut file, &addresses);
        Ok(file)
    }
}

fn is_writable(kind: SectionKind) -> bool {
    matches!(kind, SectionKind::Data | SectionKind::Zeroed)
}

fn goes_with_code(kind: SectionKind) -> bool {
    !is_writable(kind) && !matches!(kind, SectionKind::Debug | SectionKind::ThreadZeroed)
}

/// The writer leaves the addresses of an ELF file's sections at zero. Ours follow the null section, in order.
fn set_section_addresses(file: &mut [u8], addresses: &[usize]) {
    const HEADERS_OFFSET: usize = 0x28;
    const HEADER_SIZE: usize = 0x40;
    const ADDRESS_OFFSET: usize = 0x10;
    let headers = u64::from_le_bytes(*file[HEADERS_OFFSET..].first_chunk().expect("the file has a header")) as usize;
    for (&address, index) in addresses.iter().zip(1..) {
        file[headers + index * HEADER_SIZE + ADDRESS_OFFSET..][..8].copy_from_slice(&(address as u64).to_le_bytes());
    }
}
