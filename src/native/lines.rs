//! DWARF for debuggers and profilers: the name and extent of each function, and the source line of each instruction.

use cranelift_codegen::gimli::write::{
    AttributeValue, DwarfUnit, FileId, LineProgram, LineString, Range, RangeList, Sections,
};
use cranelift_codegen::gimli::{self, Encoding, LineEncoding};
use rustc_hash::FxHashMap;

use super::code::Code;
use super::dwarf::{DwarfWriter, address};
use super::error::{NativeError, module_error};
use super::image::{Image, Position, SectionKey, SectionKind};
use super::source::{SourcePlace, declared_at, source_name};
use crate::ir::{Context, Global, Md};

const ENCODING: Encoding = Encoding {
    address_size: 8,
    format: gimli::Format::Dwarf32,
    version: 4,
};

/// One compilation unit for all functions that have a place in the source.
pub(super) struct LineTables {
    dwarf: DwarfUnit,
    files: FxHashMap<Md, FileId>,
    ranges: Vec<Range>,
}

/// A name as DWARF can hold it: not empty, and without a zero byte.
fn dwarf_name(name: &str, otherwise: &str) -> Vec<u8> {
    let name = name.replace('\0', "");
    if name.is_empty() { otherwise.into() } else { name.into() }
}

impl LineTables {
    pub fn new() -> Self {
        Self {
            dwarf: DwarfUnit::new(ENCODING),
            files: FxHashMap::default(),
            ranges: Vec::new(),
        }
    }

    pub fn add(&mut self, ctx: &Context, function: Global, start: Position, code: &Code) {
        let Some(declared) = declared_at(ctx, function) else {
            return;
        };
        if self.ranges.is_empty() {
            self.begin_unit(ctx, declared);
        }
        let length = code.bytes.len() as u64;
        self.ranges.push(Range::StartLength {
            begin: address(start),
            length,
        });
        self.add_subprogram(ctx, function, declared, start, length);

        self.dwarf.unit.line_program.begin_sequence(Some(address(start)));
        if code.lines.first().is_none_or(|line| line.offset > 0) {
            self.add_row(ctx, 0, declared, false);
        }
        let first_statement = code.lines.iter().position(|line| line.place.line != 0);
        for (index, line) in code.lines.iter().enumerate() {
            self.add_row(ctx, line.offset, line.place, first_statement == Some(index));
        }
        self.dwarf.unit.line_program.end_sequence(length);
    }

    /// The unit is named for the file of its first function.
    fn begin_unit(&mut self, ctx: &Context, place: SourcePlace) {
        let directory = dwarf_name(&place.directory(ctx), ".");
        let file = dwarf_name(&place.file_name(ctx), "unknown");
        let unit = &mut self.dwarf.unit;
        unit.line_program = LineProgram::new(
            ENCODING,
            LineEncoding::default(),
            LineString::String(directory.clone()),
            None,
            LineString::String(file.clone()),
            None,
        );
        let root = unit.get_mut(unit.root());
        root.set(gimli::DW_AT_producer, AttributeValue::String("swpp-midend".into()));
        root.set(gimli::DW_AT_name, AttributeValue::String(file));
        root.set(gimli::DW_AT_comp_dir, AttributeValue::String(directory));
        let base = gimli::write::Address::Constant(0);
        root.set(gimli::DW_AT_low_pc, AttributeValue::Address(base));
    }

    fn add_subprogram(&mut self, ctx: &Context, function: Global, declared: SourcePlace, start: Position, length: u64) {
        let file = self.file(ctx, declared);
        let symbol_name = ctx.symbol(function).name();
        let name = dwarf_name(&source_name(ctx, function), symbol_name);
        let unit = &mut self.dwarf.unit;
        let id = unit.add(unit.root(), gimli::DW_TAG_subprogram);
        let entry = unit.get_mut(id);
        // Only a mangled name tells a debugger more than the source's name does.
        if symbol_name.starts_with("_Z") || symbol_name.starts_with("_R") {
            entry.set(gimli::DW_AT_linkage_name, AttributeValue::String(symbol_name.into()));
        }
        entry.set(gimli::DW_AT_name, AttributeValue::String(name));
        entry.set(
            gimli::DW_AT_external,
            AttributeValue::Flag(!ctx.symbol(function).linkage.is_local()),
        );
        entry.set(gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
        entry.set(gimli::DW_AT_decl_line, AttributeValue::Udata(declared.line.into()));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(address(start)));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(length));
    }

    fn file(&mut self, ctx: &Context, place: SourcePlace) -> FileId {
        let program = &mut self.dwarf.unit.line_program;
        *self.files.entry(place.file).or_insert_with(|| {
            let directory = program.add_directory(LineString::String(dwarf_name(&place.directory(ctx), ".")));
            let name = LineString::String(dwarf_name(&place.file_name(ctx), "unknown"));
            program.add_file(name, directory, None)
        })
    }

    fn add_row(&mut self, ctx: &Context, offset: u32, place: SourcePlace, ends_prologue: bool) {
        let file = self.file(ctx, place);
        let program = &mut self.dwarf.unit.line_program;
        let row = program.row();
        row.address_offset = offset.into();
        row.file = file;
        row.line = place.line.into();
        row.column = place.column.into();
        row.prologue_end = ends_prologue;
        program.generate_row();
    }

    pub fn finish(mut self, image: &mut Image) -> Result<(), NativeError> {
        if self.ranges.is_empty() {
            return Ok(());
        }
        let unit = &mut self.dwarf.unit;
        let ranges = unit.ranges.add(RangeList(self.ranges));
        let root = unit.get_mut(unit.root());
        root.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));

        let mut sections = Sections::new(DwarfWriter::default());
        self.dwarf.write(&mut sections).map_err(module_error)?;
        sections.for_each(|id, writer| {
            writer.add_to(image, SectionKey::named(SectionKind::Debug, id.name()), 1);
            Ok(())
        })
    }
}
