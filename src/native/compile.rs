//! Takes one function through Cranelift: our own lowering first, then its code generator, then the patches that need
//! to know the finished frame.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{self as clif, ExternalName, LibCall};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::isa::unwind::UnwindInfo;
use cranelift_codegen::{CompiledCode, FinalizedMachExceptionHandler, FinalizedMachReloc, FinalizedRelocTarget};

use super::backend::Backend;
use super::code::{CallSite, Code, Line, Reference, Referent, Safepoint};
use super::emit::{self, External, Notes};
use super::error::{NativeError, Supported, Unsupported, unsupported};
use super::machine::Settings;
use super::program::Program;
use super::source::located_at;
use super::stubs;
use crate::analysis::Scratch;
use crate::ir::{Attr, Function};
use crate::transform::lower;

/// The alignment of a function that asks for none, and is not to be small.
const CODE_ALIGN: u64 = 16;

pub(super) fn compile(program: &Program<'_>, func: &Function, optimize: bool) -> Result<Code, NativeError> {
    // A failure may leave the working memory in any state, so only a success gives it back.
    let mut pooled = Scratch::<Option<Box<Backend>>>::take();
    let mut backend = Option::take(&mut pooled).unwrap_or_default();
    let code = Compiler {
        program,
        backend: &mut backend,
    }
    .compile(func, optimize)?;
    *pooled = Some(backend);
    Ok(code)
}

struct Compiler<'a> {
    program: &'a Program<'a>,
    backend: &'a mut Backend,
}

impl Compiler<'_> {
    fn compile(&mut self, original: &Function, optimize: bool) -> Result<Code, NativeError> {
        let ctx = self.program.ctx;
        let placed = |what: Unsupported| what.at_symbol(ctx, original.global());
        self.check_entry(original).map_err(placed)?;
        let lowered = lower::lowered(ctx, original);
        let func = lowered.as_ref().unwrap_or(original);

        // Cranelift's optimiser would carry values of its own across a `setjmp`.
        let optimize = optimize && !lower::calls_returns_twice(ctx, func);
        let features = ctx.function_attrs(func.global()).pair("target-features").unwrap_or("");
        let isa = self
            .backend
            .isa(self.program.machine, Settings { features, optimize })?;
        let (output, builder) = self.backend.begin();
        let notes = emit::function(self.program, &*isa, func, output, builder)?;
        debug_assert_eq!(
            cranelift_codegen::verify_function(self.backend.function(), &*isa),
            Ok(())
        );
        let refused = |error| placed(Unsupported::new(format_args!("what Cranelift refuses: {error:?}")));
        // Cranelift makes aliases as it spills a collector's references.
        let runs_passes = optimize || lower::has_collector(ctx, func);
        let compiled = self.backend.generate(&*isa, runs_passes).map_err(refused)?;
        self.finish(&*isa, &compiled, notes).map_err(placed)
    }

    fn check_entry(&self, func: &Function) -> Supported<()> {
        let ctx = self.program.ctx;
        let decl = ctx.symbol(func.global()).as_function();
        if decl.is_some_and(|decl| decl.prefix.or(decl.prologue).is_some()) {
            return unsupported("prefix or prologue data");
        }
        if func.attrs(ctx).has(Attr::Naked) {
            return unsupported("a `naked` function");
        }
        Ok(())
    }

    fn finish(&self, isa: &dyn TargetIsa, compiled: &CompiledCode, mut notes: Notes) -> Supported<Code> {
        let frame_description = match compiled.create_unwind_info(isa).map_err(Unsupported::new)? {
            Some(UnwindInfo::SystemV(description)) => Some(description),
            _ => None,
        };
        notes.handlers.call_sites = call_sites(compiled);
        let mut code = Code {
            bytes: compiled.code_buffer().to_vec(),
            align: CODE_ALIGN.max(compiled.buffer.alignment.into()),
            references: Vec::new(),
            frame_description,
            lines: self.lines(compiled, &notes),
            handlers: std::mem::take(&mut notes.handlers),
            safepoints: safepoints(compiled),
        };
        for relocation in compiled.buffer.relocs() {
            self.resolve(compiled, &notes, relocation, &mut code)?;
        }
        Ok(code)
    }

    /// Patches a relocation that only stood for something in this function, and keeps any other for the linker.
    fn resolve(
        &self,
        compiled: &CompiledCode,
        notes: &Notes,
        relocation: &FinalizedMachReloc,
        code: &mut Code,
    ) -> Supported<()> {
        let architecture = self.program.machine.architecture;
        let at = relocation.offset as usize;
        let external = match &relocation.target {
            FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                let index = self.backend.function().params.user_named_funcs()[*name].index;
                notes.externals[index as usize].clone()
            }
            FinalizedRelocTarget::ExternalName(ExternalName::LibCall(routine)) => {
                External::Linked(Referent::Routine(routine_name(*routine)?.to_owned()))
            }
            other => return unsupported(format_args!("a reference to {other:?}")),
        };
        let number = match external {
            External::Linked(referent) => {
                code.references.push(Reference {
                    offset: relocation.offset,
                    kind: relocation.kind,
                    referent,
                    addend: relocation.addend,
                });
                return Ok(());
            }
            External::TailCall { stack_words } => {
                let saved = stubs::saved_registers(&compiled.buffer.unwind_info);
                let target = code.bytes.len().next_multiple_of(4);
                code.bytes.resize(target, 0);
                code.bytes.extend(stubs::tail_call(architecture, stack_words, &saved));
                stubs::patch_call_to_jump(architecture, &mut code.bytes, at, target);
                return Ok(());
            }
            External::FrameSize => frame_size(compiled),
            External::SlotBytes => notes.slot_bytes,
        };
        match relocation.kind {
            Reloc::X86GOTPCRel4 => stubs::patch_x86_load_to_number(&mut code.bytes, at, number),
            kind => {
                stubs::patch_aarch64_load_to_number(&mut code.bytes, at, number, kind == Reloc::Aarch64Ld64GotLo12Nc)
            }
        }
        Ok(())
    }

    fn lines(&self, compiled: &CompiledCode, notes: &Notes) -> Vec<Line> {
        let mut lines: Vec<Line> = Vec::new();
        for range in compiled.buffer.get_srclocs_sorted() {
            let location = notes.locations.get(range.loc.bits() as usize);
            let Some(place) = location.and_then(|&location| located_at(self.program.ctx, location)) else {
                continue;
            };
            if lines.last().is_none_or(|last| last.place != place) {
                let offset = range.start;
                lines.push(Line { offset, place });
            }
        }
        lines
    }
}

/// The distance from the stack pointer up to the frame pointer.
fn frame_size(compiled: &CompiledCode) -> u32 {
    compiled
        .buffer
        .frame_layout()
        .map_or(0, |layout| layout.frame_to_fp_offset)
}

fn call_sites(compiled: &CompiledCode) -> Vec<CallSite> {
    let mut sites = Vec::new();
    for site in compiled.buffer.call_sites() {
        if let &[FinalizedMachExceptionHandler::Tag(pad, pad_offset)] = site.exception_handlers {
            sites.push(CallSite {
                return_offset: site.ret_addr,
                pad_offset,
                pad: pad.as_u32() as usize,
            });
        }
    }
    sites
}

fn safepoints(compiled: &CompiledCode) -> Vec<Safepoint> {
    let frame_size = frame_size(compiled) as i32;
    let safepoint = |(return_offset, _, map): &(u32, u32, clif::UserStackMap)| Safepoint {
        return_offset: *return_offset,
        roots: map.entries().map(|(_, offset)| offset as i32 - frame_size).collect(),
    };
    compiled.buffer.user_stack_maps().iter().map(safepoint).collect()
}

fn routine_name(routine: LibCall) -> Supported<&'static str> {
    Ok(match routine {
        LibCall::CeilF32 => "ceilf",
        LibCall::CeilF64 => "ceil",
        LibCall::FloorF32 => "floorf",
        LibCall::FloorF64 => "floor",
        LibCall::TruncF32 => "truncf",
        LibCall::TruncF64 => "trunc",
        LibCall::NearestF32 => "nearbyintf",
        LibCall::NearestF64 => "nearbyint",
        LibCall::FmaF32 => "fmaf",
        LibCall::FmaF64 => "fma",
        LibCall::Memcpy => "memcpy",
        LibCall::ElfTlsGetAddr => "__tls_get_addr",
        other => return unsupported(format_args!("what Cranelift leaves to its routine {other}")),
    })
}
