//! Unwind tables: `.eh_frame` for every function, and the Itanium C++ ABI's table of landing pads for those that have
//! any. The personalities of C, C++ and Rust all read that table.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::gimli::write::{CommonInformationEntry, EhFrame, FrameTable};
use cranelift_codegen::gimli::{self, DwEhPe};
use rustc_hash::FxHashMap;

use super::code::{Clause, Code, Handlers};
use super::dwarf::{DwarfWriter, address};
use super::error::{NativeError, Supported, module_error, unsupported};
use super::image::{Image, Position, RELATIVE_32, SectionKey, SectionKind, Target};
use super::symbols::Output;
use crate::ir::{Global, Value};

const RELATIVE: DwEhPe = DwEhPe(gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0);
/// The distance to a pointer to the thing, which may itself be in another shared object.
const INDIRECT: DwEhPe = DwEhPe(gimli::DW_EH_PE_indirect.0 | RELATIVE.0);

pub(super) struct UnwindTables {
    frames: FrameTable,
    common_entry: CommonInformationEntry,
    /// The pointer to each personality and each type of exception.
    pointers: FxHashMap<Global, Position>,
}

impl UnwindTables {
    pub fn new(mut common_entry: CommonInformationEntry) -> Self {
        common_entry.fde_address_encoding = RELATIVE;
        Self {
            frames: FrameTable::default(),
            common_entry,
            pointers: FxHashMap::default(),
        }
    }

    pub fn add(&mut self, output: &mut Output<'_>, function: Global, start: Position, code: &Code) -> Supported<()> {
        let Some(description) = &code.frame_description else {
            return Ok(());
        };
        let mut common_entry = self.common_entry.clone();
        let mut entry = description.to_fde(address(start));
        let decl = output.program.ctx.symbol(function).as_function();
        if let Some(personality) = decl.and_then(|decl| decl.personality)
            && !code.handlers.call_sites.is_empty()
        {
            common_entry.personality = Some((INDIRECT, address(self.pointer_to(output, personality)?)));
            common_entry.lsda_encoding = Some(RELATIVE);
            entry.lsda = Some(address(self.add_landing_pads(output, code)?));
        }
        let common_entry = self.frames.add_cie(common_entry);
        self.frames.add_fde(common_entry, entry);
        Ok(())
    }

    pub fn finish(self, image: &mut Image) -> Result<(), NativeError> {
        let mut writer = EhFrame(DwarfWriter::default());
        self.frames.write_eh_frame(&mut writer).map_err(module_error)?;
        writer.add_to(image, SectionKey::named(SectionKind::Unwind, ".eh_frame"), 8);
        Ok(())
    }

    fn pointer_to(&mut self, output: &mut Output<'_>, value: Value) -> Supported<Position> {
        let linked = output.program.link(value).unwrap_or_default();
        let (Some(global), None, 0) = (linked.plus, linked.minus, linked.offset) else {
            return unsupported("a personality or a type of exception that is not a global");
        };
        if let Some(&known) = self.pointers.get(&global) {
            return Ok(known);
        }
        let target = Target::Symbol(output.global(global)?);
        let section = output.image.section(SectionKey::usual(SectionKind::Relocated));
        let pointer = output.image.reserve(section, 8, 8);
        output.image.relocate(pointer, Reloc::Abs8, target, 0);
        self.pointers.insert(global, pointer);
        Ok(pointer)
    }

    /// The table is a header, the call sites, the actions, the types in reverse order, and the lists for filters.
    fn add_landing_pads(&mut self, output: &mut Output<'_>, code: &Code) -> Supported<Position> {
        let handlers = &code.handlers;
        let actions = Actions::new(handlers);
        let call_sites = call_site_table(handlers, &actions, code.bytes.len() as u32);

        let mut body = vec![gimli::DW_EH_PE_uleb128.0];
        push_unsigned(&mut body, call_sites.len() as u32);
        body.extend(call_sites);
        body.extend(actions.records);
        body.resize(body.len() + 4 * handlers.types.len(), 0);

        let mut table = vec![gimli::DW_EH_PE_omit.0, INDIRECT.0];
        push_unsigned(&mut table, body.len() as u32);
        table.extend(body);
        let types_end = table.len() as u64;
        table.extend(actions.filters);

        // Padding goes before the table, so that the types are aligned.
        let key = SectionKey::named(SectionKind::ReadOnly, ".gcc_except_table");
        let section = output.image.section(key);
        output.image.reserve(section, types_end.wrapping_neg() % 4, 4);
        let start = output.image.append(section, &table, 1);
        for (&ty, number) in handlers.types.iter().zip(1..) {
            // Null, which catches everything, stays zero.
            if !output.program.ctx.is_zero(ty) {
                let pointer = self.pointer_to(output, ty)?;
                output
                    .image
                    .relocate_to(start.plus(types_end - 4 * number), RELATIVE_32, pointer);
            }
        }
        Ok(start)
    }
}

#[derive(Default)]
struct Actions {
    records: Vec<u8>,
    filters: Vec<u8>,
    /// For each pad, one more than the offset of its first record; zero if it only cleans up.
    first_records: Vec<u32>,
}

impl Actions {
    fn new(handlers: &Handlers) -> Self {
        let mut actions = Self::default();
        for clauses in &handlers.pads {
            if matches!(clauses[..], [] | [Clause::Cleanup]) {
                actions.first_records.push(0);
                continue;
            }
            actions.first_records.push(actions.records.len() as u32 + 1);
            for (index, clause) in clauses.iter().enumerate() {
                let selector = actions.selector(clause);
                push_signed(&mut actions.records, selector);
                // The distance from this byte to the next record, or zero after the last.
                actions.records.push(u8::from(index + 1 < clauses.len()));
            }
        }
        actions
    }

    fn selector(&mut self, clause: &Clause) -> i64 {
        match clause {
            Clause::Cleanup => 0,
            Clause::Catch(number) => i64::from(*number),
            Clause::Filter(numbers) => {
                let selector = -1 - self.filters.len() as i64;
                for &number in numbers {
                    push_unsigned(&mut self.filters, number);
                }
                self.filters.push(0);
                selector
            }
        }
    }
}

/// A call that no entry covers would end the program, so the code between the calls with pads gets entries too.
fn call_site_table(handlers: &Handlers, actions: &Actions, code_size: u32) -> Vec<u8> {
    let mut table = Vec::new();
    let mut covered = 0;
    let mut cover_up_to = |end: u32, pad_offset: u32, action: u32| {
        if covered < end {
            for field in [covered, end - covered, pad_offset, action] {
                push_unsigned(&mut table, field);
            }
        }
        covered = end;
    };
    for site in &handlers.call_sites {
        // A personality looks up the byte before the return address.
        cover_up_to(site.return_offset - 1, 0, 0);
        cover_up_to(site.return_offset, site.pad_offset, actions.first_records[site.pad]);
    }
    cover_up_to(code_size, 0, 0);
    table
}

fn push_unsigned(bytes: &mut Vec<u8>, number: u32) {
    bytes.extend(gimli::leb128::write::Leb128::unsigned(number.into()).bytes());
}

fn push_signed(bytes: &mut Vec<u8>, number: i64) {
    bytes.extend(gimli::leb128::write::Leb128::signed(number).bytes());
}
