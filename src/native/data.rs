//! Lays out variables, aliases, and the lists of constructors and destructors.

use cranelift_codegen::binemit::Reloc;

use super::abi::Abi;
use super::error::{Supported, unsupported};
use super::image::{Binding, Definition, Position, RELATIVE_32, SectionKey, SectionKind, Target};
use super::machine::Format;
use super::symbols::{Output, aliasee};
use crate::ir::{Constant, Context, Global, Linkage, SymbolKind, Value, Variable, eval};

/// The largest variable.
const SIZE_BUDGET: u64 = 1 << 31;
const DEFAULT_PRIORITY: u64 = 65535;

pub(super) fn define_variable(
    output: &mut Output<'_>,
    global: Global,
    variable: &Variable,
    init: Value,
) -> Supported<()> {
    let (ctx, machine) = (output.program.ctx, output.program.machine);
    let symbol = ctx.symbol(global);
    let id = output.global(global)?;
    let Some(size) = ctx.alloc_size(variable.ty).filter(|&size| size < SIZE_BUDGET) else {
        return unsupported("a variable of 2 GiB or more");
    };
    // Variables have addresses of their own, but a linker may make a table of a named section, with no gaps in it.
    let size = if symbol.section.is_some() { size } else { size.max(1) };
    let align = symbol.align.unwrap_or(ctx.align_of(variable.ty)).bytes();
    output.image.symbols[id].size = size;

    let is_common = symbol.linkage == Linkage::Common && symbol.section.is_none() && symbol.thread_local.is_none();
    if is_common && !machine.is_jit {
        output.image.symbols[id].binding = Binding::Global;
        output.image.symbols[id].definition = Definition::Common { align };
        return Ok(());
    }

    let mut numbers = Vec::new();
    let mut addresses = Vec::new();
    eval::for_each_leaf(ctx, init, 0..u64::MAX, |offset, leaf| {
        match eval::leaf_bytes(ctx, leaf) {
            Some(bytes) if bytes.iter().all(|&byte| byte == 0) => {}
            Some(bytes) => numbers.push((offset, bytes)),
            None => addresses.push((offset, leaf)),
        }
    });
    let is_zero = numbers.is_empty() && addresses.is_empty();
    let kind = section_kind(ctx, global, variable, is_zero, !addresses.is_empty());
    let key = output.section_key(global, kind)?;
    let section = output.image.section(key);
    let start = output.image.reserve(section, size, align);
    output.image.symbols[id].definition = Definition::At(start);
    for (offset, bytes) in numbers {
        output.image.write(start.plus(offset), &bytes);
    }
    for (offset, leaf) in addresses {
        write_linked(output, global, start, offset, leaf)?;
    }
    Ok(())
}

fn section_kind(ctx: &Context, global: Global, variable: &Variable, is_zero: bool, has_addresses: bool) -> SectionKind {
    let symbol = ctx.symbol(global);
    // Other files may put bytes in a named section, so it has them too, unless its name says that none does.
    let may_omit_bytes = symbol.section.is_none_or(|name| {
        let name = ctx.text(name);
        matches!(name.split('.').take(2).collect::<Vec<_>>()[..], ["", "bss" | "tbss"])
    });
    let is_zeroed = is_zero && may_omit_bytes;
    if symbol.thread_local.is_some() {
        return if is_zeroed {
            SectionKind::ThreadZeroed
        } else {
            SectionKind::ThreadData
        };
    }
    let is_constant = variable.constant && !variable.externally_initialized;
    match (is_constant, has_addresses) {
        (true, true) => SectionKind::Relocated,
        (true, false) => SectionKind::ReadOnly,
        (false, _) if is_zeroed => SectionKind::Zeroed,
        (false, _) => SectionKind::Data,
    }
}

/// Writes a part of the initialiser of `owner` that only the linker knows.
fn write_linked(output: &mut Output<'_>, owner: Global, start: Position, offset: u64, leaf: Value) -> Supported<()> {
    let (ctx, machine) = (output.program.ctx, output.program.machine);
    let at = start.plus(offset);
    let size = ctx.store_size(ctx.constant_type(leaf)).unwrap_or(0);
    let Some(linked) = output.program.link(leaf).filter(|_| size <= 8) else {
        return unsupported("an initialiser that is neither a number nor an offset from a global");
    };
    let Some(plus) = linked.plus else {
        if linked.minus.is_some() {
            return unsupported("an initialiser that negates an address");
        }
        output.image.write(at, &linked.offset.to_le_bytes()[..size as usize]);
        return Ok(());
    };
    if ctx.symbol(plus).thread_local.is_some() {
        return unsupported("the address of a thread-local variable in an initialiser");
    }
    Abi::check_address_use(ctx, machine, plus)?;
    let target = Target::Symbol(output.global(plus)?);
    match (linked.minus, size) {
        (None, 8) => output.image.relocate(at, Reloc::Abs8, target, linked.offset),
        (Some(minus), 4) if minus == owner && machine.format == Format::Elf => {
            let addend = linked.offset.wrapping_add(offset as i64);
            output.image.relocate(at, RELATIVE_32, target, addend);
        }
        _ => return unsupported("an initialiser with a part of an address, or with the distance between two others"),
    }
    Ok(())
}

/// Defines an alias or an `ifunc`, once all functions and variables have their places.
pub(super) fn define_alias(output: &mut Output<'_>, global: Global) -> Supported<()> {
    let program = output.program;
    let id = output.global(global)?;
    let (mut object, mut offset) = aliasee(program, global)?;
    if let SymbolKind::IFunc(_, resolver) = program.ctx.symbol(object).kind {
        let Some(resolver) = resolver.as_global() else {
            return unsupported("an `ifunc` whose resolver is not a function");
        };
        (object, offset) = aliasee(program, resolver)?;
    }
    Abi::check_address_use(program.ctx, program.machine, object)?;
    let object = output.global(object)?;
    let Definition::At(position) = output.image.symbols[object].definition else {
        return unsupported("an alias of something that has no place in this module");
    };
    output.image.symbols[id].definition = Definition::At(position.plus(offset as u64));
    output.image.symbols[id].size = output.image.symbols[object].size.saturating_sub(offset as u64);
    Ok(())
}

/// The members of the array that a global such as `llvm.used` holds.
pub(super) fn listed(ctx: &Context, list: Global) -> &[Value] {
    let init = ctx.symbol(list).as_variable().and_then(|variable| variable.init);
    match init.and_then(|init| ctx.constant(init)) {
        Some(Constant::Aggregate(_, members)) => members,
        _ => &[],
    }
}

/// Turns `llvm.global_ctors` or `llvm.global_dtors` into sections of pointers, which linkers sort by their names.
pub(super) fn define_structors(output: &mut Output<'_>, list: Global, section_name: &str) -> Supported<()> {
    let (ctx, machine) = (output.program.ctx, output.program.machine);
    for &entry in listed(ctx, list) {
        let member = |index| ctx.constant_member(entry, index);
        let Some(function) = member(1).filter(|&function| !ctx.is_zero(function)) else {
            continue;
        };
        if machine.format != Format::Elf && !machine.is_jit {
            return unsupported("constructors or destructors in an object that is not ELF");
        }
        let name = match member(0).and_then(|priority| ctx.as_u64(priority)) {
            Some(priority @ ..DEFAULT_PRIORITY) => format!("{section_name}.{priority:05}"),
            _ => section_name.to_owned(),
        };
        let associated = member(2).and_then(Value::as_global);
        let section = output.image.section(SectionKey {
            kind: SectionKind::Data,
            name: Some(name),
            comdat: associated.and_then(|global| output.comdat(global)),
        });
        let at = output.image.reserve(section, 8, 8);
        write_linked(output, list, at, 0, function)?;
    }
    Ok(())
}
