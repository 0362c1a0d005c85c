//! Writes an image as a relocatable object file: ELF, Mach-O or COFF.

use cranelift_codegen::binemit::Reloc;
use cranelift_entity::PrimaryMap;
use indexmap::IndexMap;
use object::write::{self, Object, StandardSection, StandardSegment, SymbolSection};
use object::{RelocationEncoding, RelocationFlags, RelocationKind, SectionFlags, SymbolFlags, SymbolScope, elf, macho};

use super::error::{NativeError, module_error};
use super::image::{Binding, Definition, Image, Section, SectionId, SectionKind, Symbol, SymbolId, SymbolKind, Target};
use super::machine::{Architecture, Format, Machine};
use crate::ir::Visibility;

type SectionIds = PrimaryMap<SectionId, write::SectionId>;

pub(super) fn empty_object<'a>(machine: Machine) -> Object<'a> {
    let format = match machine.format {
        Format::Elf => object::BinaryFormat::Elf,
        Format::MachO => object::BinaryFormat::MachO,
        Format::Coff => object::BinaryFormat::Coff,
    };
    let architecture = match machine.architecture {
        Architecture::X86_64 => object::Architecture::X86_64,
        Architecture::AArch64 => object::Architecture::Aarch64,
    };
    Object::new(format, architecture, object::Endianness::Little)
}

pub(super) fn write_object(image: &Image, machine: Machine, file_name: Vec<u8>) -> Result<Vec<u8>, NativeError> {
    let mut object = empty_object(machine);
    object.add_file_symbol(file_name);
    let sections: SectionIds = image
        .sections
        .values()
        .map(|section| add_section(&mut object, machine, section))
        .collect();
    let symbols: PrimaryMap<SymbolId, write::SymbolId> = image
        .symbols
        .values()
        .map(|symbol| add_symbol(&mut object, machine, &sections, symbol))
        .collect();
    for (id, section) in &image.sections {
        for relocation in &section.relocations {
            let symbol = match relocation.target {
                Target::Symbol(symbol) => symbols[symbol],
                Target::Section(section) => object.section_symbol(sections[section]),
            };
            let relocation = write::Relocation {
                offset: relocation.offset,
                symbol,
                addend: relocation.addend,
                flags: relocation_flags(machine, relocation.kind)?,
            };
            object.add_relocation(sections[id], relocation).map_err(module_error)?;
        }
    }
    if machine.format == Format::Elf {
        add_comdats(&mut object, image, &sections);
        finish_elf(&mut object, image);
    }
    object.write().map_err(module_error)
}

fn add_section<'a>(object: &mut Object<'a>, machine: Machine, section: &'a Section) -> write::SectionId {
    let key = &section.key;
    let usual = match key.kind {
        SectionKind::Code => StandardSection::Text,
        SectionKind::ReadOnly | SectionKind::Unwind | SectionKind::Debug => StandardSection::ReadOnlyData,
        SectionKind::Relocated => StandardSection::ReadOnlyDataWithRel,
        SectionKind::Data => StandardSection::Data,
        SectionKind::Zeroed => StandardSection::UninitializedData,
        SectionKind::ThreadData => StandardSection::Tls,
        SectionKind::ThreadZeroed => StandardSection::UninitializedTls,
    };
    let id = match (&key.name, &key.comdat) {
        (Some(name), _) => add_named_section(object, machine, name, key.kind, usual),
        (None, Some(comdat)) => object.add_subsection(usual, comdat.as_bytes()),
        (None, None) => object.section_id(usual),
    };
    if key.kind.is_zeroed() {
        object.append_section_bss(id, section.size, section.align);
    } else {
        object.set_section_data(id, &section.bytes[..], section.align);
    }
    if section.is_retained
        && let SectionFlags::Elf { sh_flags } = object.section_flags_mut(id)
    {
        *sh_flags |= u64::from(elf::SHF_GNU_RETAIN);
    }
    id
}

fn add_named_section(
    object: &mut Object<'_>,
    machine: Machine,
    name: &str,
    kind: SectionKind,
    usual: StandardSection,
) -> write::SectionId {
    if machine.format == Format::MachO {
        let mut fields = name.split(',').map(str::trim);
        let (segment, section) = match (fields.next(), fields.next()) {
            (Some(segment), Some(section)) => (segment.as_bytes(), section),
            _ if kind == SectionKind::Code => (object.segment_name(StandardSegment::Text), name),
            _ => (object.segment_name(StandardSegment::Data), name),
        };
        return object.add_section(segment.into(), section.into(), usual.kind());
    }
    let is_called = |stem: &str| {
        name.strip_prefix(stem)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let arrays = [
        (".init_array", elf::SHT_INIT_ARRAY),
        (".fini_array", elf::SHT_FINI_ARRAY),
        (".preinit_array", elf::SHT_PREINIT_ARRAY),
    ];
    let array = arrays
        .into_iter()
        .find(|(stem, _)| machine.format == Format::Elf && is_called(stem));
    let (kind, flags) = match array {
        Some((_, section_type)) => (
            object::SectionKind::Elf(section_type),
            Some(elf::SHF_ALLOC | elf::SHF_WRITE),
        ),
        None if machine.format == Format::Elf && is_called(".note") => {
            (object::SectionKind::Note, Some(elf::SHF_ALLOC))
        }
        None if kind == SectionKind::Debug => (object::SectionKind::Debug, None),
        None => (usual.kind(), None),
    };
    let id = object.add_section(Vec::new(), name.into(), kind);
    if let Some(flags) = flags {
        object.section_mut(id).flags = SectionFlags::Elf { sh_flags: flags.into() };
    }
    id
}

fn add_symbol(object: &mut Object<'_>, machine: Machine, sections: &SectionIds, symbol: &Symbol) -> write::SymbolId {
    let (section, value) = match symbol.definition {
        Definition::At(position) => (SymbolSection::Section(sections[position.section]), position.offset),
        Definition::Common { align } if machine.format == Format::Elf => (SymbolSection::Common, align),
        Definition::Common { .. } | Definition::Elsewhere => (SymbolSection::Undefined, 0),
    };
    let written = write::Symbol {
        name: symbol.name.clone().into(),
        value,
        size: symbol.size,
        kind: match symbol.kind {
            SymbolKind::Function | SymbolKind::Resolver => object::SymbolKind::Text,
            SymbolKind::Variable => object::SymbolKind::Data,
            SymbolKind::ThreadLocal => object::SymbolKind::Tls,
        },
        scope: match symbol.binding {
            Binding::Local => SymbolScope::Compilation,
            _ if symbol.visibility == Visibility::Hidden => SymbolScope::Linkage,
            _ => SymbolScope::Dynamic,
        },
        weak: symbol.binding == Binding::Weak,
        section,
        flags: if machine.format == Format::Elf {
            elf_symbol_flags(symbol)
        } else {
            SymbolFlags::None
        },
    };
    match symbol.definition {
        Definition::Common { align } if machine.format != Format::Elf => {
            object.add_common_symbol(written, symbol.size, align)
        }
        _ => object.add_symbol(written),
    }
}

fn elf_symbol_flags(symbol: &Symbol) -> SymbolFlags<write::SectionId, write::SymbolId> {
    let binding = match symbol.binding {
        Binding::Local => elf::STB_LOCAL,
        Binding::Global => elf::STB_GLOBAL,
        Binding::Weak => elf::STB_WEAK,
    };
    let kind = match symbol.kind {
        SymbolKind::ThreadLocal => elf::STT_TLS,
        _ if symbol.definition == Definition::Elsewhere => elf::STT_NOTYPE,
        SymbolKind::Function => elf::STT_FUNC,
        SymbolKind::Resolver => elf::STT_GNU_IFUNC,
        SymbolKind::Variable => elf::STT_OBJECT,
    };
    SymbolFlags::Elf {
        st_info: binding << 4 | kind,
        st_other: match symbol.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
        },
    }
}

fn add_comdats(object: &mut Object<'_>, image: &Image, sections: &SectionIds) {
    let mut groups: IndexMap<&str, Vec<write::SectionId>> = IndexMap::new();
    for (id, section) in &image.sections {
        if let Some(name) = &section.key.comdat {
            groups.entry(name).or_default().push(sections[id]);
        }
    }
    for (name, sections) in groups {
        // A group takes its name from a symbol, which need not be any of its members.
        let symbol = object.symbol_id(name.as_bytes()).unwrap_or_else(|| {
            object.add_symbol(write::Symbol {
                name: name.into(),
                value: 0,
                size: 0,
                kind: object::SymbolKind::Label,
                scope: SymbolScope::Compilation,
                weak: false,
                section: SymbolSection::Section(sections[0]),
                flags: SymbolFlags::None,
            })
        });
        for &section in &sections {
            if let SectionFlags::Elf { sh_flags } = object.section_flags_mut(section) {
                *sh_flags |= u64::from(elf::SHF_GROUP);
            }
        }
        let kind = object::ComdatKind::Any;
        object.add_comdat(write::Comdat { kind, symbol, sections });
    }
}

fn finish_elf(object: &mut Object<'_>, image: &Image) {
    // Without this note the stack would be made executable.
    object.add_section(Vec::new(), ".note.GNU-stack".into(), object::SectionKind::Other);
    let has_gnu_extensions = image.sections.values().any(|section| section.is_retained)
        || image.symbols.values().any(|symbol| symbol.kind == SymbolKind::Resolver);
    if has_gnu_extensions {
        object.flags = object::FileFlags::Elf {
            os_abi: elf::ELFOSABI_GNU,
            abi_version: 0,
            e_flags: 0,
        };
    }
}

fn relocation_flags(machine: Machine, kind: Reloc) -> Result<RelocationFlags, NativeError> {
    let generic = |kind, encoding, size| RelocationFlags::Generic { kind, encoding, size };
    let plain = |kind, size| generic(kind, RelocationEncoding::Generic, size);
    let elf = |r_type| RelocationFlags::Elf { r_type };
    let mach_o = |r_type, r_pcrel| RelocationFlags::MachO {
        r_type,
        r_pcrel,
        r_length: 2,
    };
    Ok(match (kind, machine.format) {
        (Reloc::Abs4, _) => plain(RelocationKind::Absolute, 32),
        (Reloc::Abs8, _) => plain(RelocationKind::Absolute, 64),
        (Reloc::X86PCRel4, _) => plain(RelocationKind::Relative, 32),
        (Reloc::X86CallPCRel4 | Reloc::X86CallPLTRel4, Format::Elf) => elf(elf::R_X86_64_PLT32),
        (Reloc::X86CallPCRel4, _) => generic(RelocationKind::Relative, RelocationEncoding::X86Branch, 32),
        // This kind lets the linker do without the table where it knows the address.
        (Reloc::X86GOTPCRel4, Format::Elf) => elf(elf::R_X86_64_REX_GOTPCRELX),
        (Reloc::X86GOTPCRel4, _) => plain(RelocationKind::GotRelative, 32),
        (Reloc::ElfX86_64TlsGd, Format::Elf) => elf(elf::R_X86_64_TLSGD),
        (Reloc::Arm64Call, _) => generic(RelocationKind::Relative, RelocationEncoding::AArch64Call, 26),
        (Reloc::Aarch64AdrGotPage21, Format::Elf) => elf(elf::R_AARCH64_ADR_GOT_PAGE),
        (Reloc::Aarch64Ld64GotLo12Nc, Format::Elf) => elf(elf::R_AARCH64_LD64_GOT_LO12_NC),
        (Reloc::Aarch64AdrGotPage21, Format::MachO) => mach_o(macho::ARM64_RELOC_GOT_LOAD_PAGE21, true),
        (Reloc::Aarch64Ld64GotLo12Nc, Format::MachO) => mach_o(macho::ARM64_RELOC_GOT_LOAD_PAGEOFF12, false),
        (Reloc::Aarch64TlsDescAdrPage21, Format::Elf) => elf(elf::R_AARCH64_TLSDESC_ADR_PAGE21),
        (Reloc::Aarch64TlsDescLd64Lo12, Format::Elf) => elf(elf::R_AARCH64_TLSDESC_LD64_LO12),
        (Reloc::Aarch64TlsDescAddLo12, Format::Elf) => elf(elf::R_AARCH64_TLSDESC_ADD_LO12),
        (Reloc::Aarch64TlsDescCall, Format::Elf) => elf(elf::R_AARCH64_TLSDESC_CALL),
        (kind, format) => return Err(module_error(format_args!("{format:?} has no relocation for {kind}"))),
    })
}
