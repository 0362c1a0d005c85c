//! Turns a module into an image: compiles its functions on all threads, and then lays everything out in order.

use cranelift_codegen::binemit::Reloc;

use super::code::Code;
use super::compile::compile;
use super::data;
use super::error::{NativeError, Supported, module_error};
use super::image::{Definition, Image, Position, STACK_MAP_SECTION, SectionKey, SectionKind, Target};
use super::lines::LineTables;
use super::machine::{Format, Machine, Settings};
use super::program::Program;
use super::symbols::{Output, is_emitted};
use super::unwind::UnwindTables;
use crate::ir::{Function, Global, Module, SymbolKind};
use crate::parallel;

pub(super) fn assemble(module: &Module, machine: Machine, optimize: bool) -> Result<Image, NativeError> {
    check_module(module)?;
    let ctx = &module.ctx;
    let program = Program::new(module, machine);
    let mut output = Output::new(&program);
    let mut emitted = ctx.globals();
    emitted.retain(|&global| is_emitted(ctx, global));

    let functions: Vec<&Function> = emitted.iter().filter_map(|&global| module.bodies.get(global)).collect();
    define_functions(&mut output, &functions, optimize)?;
    for &global in &emitted {
        if let Some(variable) = ctx.symbol(global).as_variable()
            && let Some(init) = variable.init
        {
            data::define_variable(&mut output, global, variable, init).map_err(|what| what.at_symbol(ctx, global))?;
        }
    }
    for &global in &emitted {
        if matches!(ctx.symbol(global).kind, SymbolKind::Alias(..) | SymbolKind::IFunc(..)) {
            data::define_alias(&mut output, global).map_err(|what| what.at_symbol(ctx, global))?;
        }
    }
    for (name, section) in [
        ("llvm.global_ctors", ".init_array"),
        ("llvm.global_dtors", ".fini_array"),
    ] {
        if let Some(list) = ctx.lookup(name) {
            data::define_structors(&mut output, list, section).map_err(|what| what.at_symbol(ctx, list))?;
        }
    }
    if let Some(list) = ctx.lookup("llvm.used") {
        retain_used(&mut output, list).map_err(|what| what.at_symbol(ctx, list))?;
    }
    Ok(output.image)
}

fn check_module(module: &Module) -> Result<(), NativeError> {
    let ctx = &module.ctx;
    let layout = ctx.layout();
    if layout.is_big_endian() || layout.pointer_width(0) != 64 || layout.index_width(0) != 64 {
        return Err(module_error(
            "the data layout must be little-endian, with pointers of 64 bits",
        ));
    }
    // libstdc++'s <iostream> has this line, to make a link with an older library fail. It changes nothing else.
    let is_idle = |line: &str| matches!(line.trim(), "" | ".globl _ZSt21ios_base_library_initv");
    if let Some(&line) = module.assembly.iter().find(|&&line| !is_idle(&ctx.text(line))) {
        return Err(module_error(format_args!(
            "the module has `module asm \"{}\"`",
            ctx.text(line)
        )));
    }
    Ok(())
}

fn define_functions(output: &mut Output<'_>, functions: &[&Function], optimize: bool) -> Result<(), NativeError> {
    let program = output.program;
    let (ctx, machine) = (program.ctx, program.machine);
    let compile_batch = |batch: &[&Function]| -> Result<Vec<Code>, NativeError> {
        batch.iter().map(|func| compile(program, func, optimize)).collect()
    };
    let batches = parallel::map(parallel::batches(functions), compile_batch);
    let batches = batches.into_iter().collect::<Result<Vec<_>, _>>()?;

    let isa = machine.isa(Settings { features: "", optimize })?;
    let common_entry = isa.create_systemv_cie().filter(|_| machine.has_unwind_tables());
    let mut unwind_tables = common_entry.map(UnwindTables::new);
    let mut line_tables = LineTables::new();
    for (func, code) in functions.iter().zip(batches.into_iter().flatten()) {
        let global = func.global();
        let start = place_function(output, global, &code).map_err(|what| what.at_symbol(ctx, global))?;
        if let Some(tables) = &mut unwind_tables {
            let added = tables.add(output, global, start, &code);
            added.map_err(|what| what.at_symbol(ctx, global))?;
        }
        if machine.format == Format::Elf {
            line_tables.add(ctx, global, start, &code);
        }
        add_stack_maps(output, global, start, &code);
    }
    if let Some(tables) = unwind_tables {
        tables.finish(&mut output.image)?;
    }
    line_tables.finish(&mut output.image)
}

fn place_function(output: &mut Output<'_>, global: Global, code: &Code) -> Supported<Position> {
    let asked_align = output.program.ctx.symbol(global).align.map_or(1, |align| align.bytes());
    let id = output.global(global)?;
    let key = output.section_key(global, SectionKind::Code)?;
    let section = output.image.section(key);
    let start = output.image.append(section, &code.bytes, code.align.max(asked_align));
    output.image.symbols[id].definition = Definition::At(start);
    output.image.symbols[id].size = code.bytes.len() as u64;
    for reference in &code.references {
        let target = Target::Symbol(output.symbol(&reference.referent)?);
        let at = start.plus(reference.offset.into());
        output.image.relocate(at, reference.kind, target, reference.addend);
    }
    Ok(start)
}

/// Each record is a return address, a count of 32 bits and so many offsets of 32 bits, padded to a multiple of 8 bytes.
fn add_stack_maps(output: &mut Output<'_>, function: Global, start: Position, code: &Code) {
    for safepoint in &code.safepoints {
        let section = output.image.section(SectionKey {
            comdat: output.comdat(function),
            ..SectionKey::named(SectionKind::Relocated, STACK_MAP_SECTION)
        });
        output.image.sections[section].is_retained = true;
        let mut record = vec![0; 8];
        record.extend((safepoint.roots.len() as u32).to_le_bytes());
        record.extend(safepoint.roots.iter().flat_map(|root| root.to_le_bytes()));
        record.resize(record.len().next_multiple_of(8), 0);
        let at = output.image.append(section, &record, 8);
        let return_address = start.plus(safepoint.return_offset.into());
        output.image.relocate_to(at, Reloc::Abs8, return_address);
    }
}

/// Keeps the linker from dropping the sections of what `llvm.used` lists.
fn retain_used(output: &mut Output<'_>, list: Global) -> Supported<()> {
    let ctx = output.program.ctx;
    for global in data::listed(ctx, list).iter().filter_map(|member| member.as_global()) {
        if !is_emitted(ctx, global) {
            continue;
        }
        let id = output.global(global)?;
        if let Definition::At(position) = output.image.symbols[id].definition {
            output.image.sections[position.section].is_retained = true;
        }
    }
    Ok(())
}
