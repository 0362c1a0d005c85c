//! The top level of a module, one kind of entity after another.

use std::sync::atomic::{AtomicBool, Ordering};

use cranelift_entity::EntityRef;
use foldhash::HashMap;

use super::attributes::Place;
use super::body::{BodyOutline, BodyReader, Scratch};
use super::error::{Fault, Result};
use super::outline::{Definition, Outline, SymbolOutline};
use super::parser::{BlockReference, NamedType, Parser, Tables};
use super::scanner::{Name, Scanner};
use super::symbols::Rest;
use super::{nodes, upgrade};
use crate::ir::{self, Block, ComdatKind, DataLayout, Function, Global, Module, Type, Verifier};

/// A symbol whose head has been read.
struct Declared<'a, 'o> {
    global: Global,
    outline: &'o SymbolOutline<'a>,
    rest: Rest<'a>,
}

struct ModuleReader<'a> {
    text: Scanner<'a>,
    module: Module,
    tables: Tables<'a>,
    block_references: Vec<BlockReference<'a>>,
}

pub(super) fn read(text: Scanner<'_>) -> Result<Module> {
    let mut outline = Outline::scan(text)?;
    let mut tables = Tables::new(text.rest().len());
    tables
        .globals
        .reserve(outline.symbols.iter().map(|symbol| &symbol.name));
    let mut reader = ModuleReader {
        text,
        module: Module::without_machine(),
        tables,
        block_references: Vec::new(),
    };
    reader
        .module
        .ctx
        .reserve(outline.comdats.len(), 0, outline.symbols.len());
    reader.directives(&outline.directives)?;
    reader.types(&outline.types)?;
    reader.comdats(&outline.comdats)?;
    reader.attribute_groups(&outline.attribute_groups)?;
    let declared = reader.symbol_heads(&outline.symbols)?;
    reader.block_references = nodes::read(text, &mut reader.module.ctx, &mut reader.tables, &outline.nodes)?;
    // With debug information these are most of the outline, and memory is at its fullest once the bodies are read.
    outline.nodes = Vec::new();
    reader.named_metadata(&outline.named_metadata)?;
    let bodies = reader.symbol_tails(declared)?;
    reader.module.ctx.settle();
    let bodies_are_valid = reader.bodies(&bodies)?;
    ir::verify_module(&reader.module, !bodies_are_valid)
        .map_err(|errors| reader.locate(errors, &outline.symbols, &bodies))?;
    upgrade::coroutine_ends(&mut reader.module);
    upgrade::local_imports(&mut reader.module);
    Ok(reader.module)
}

impl<'a> ModuleReader<'a> {
    fn parser(&self) -> Parser<'a, '_> {
        Parser::new(self.text, &self.module.ctx, &self.tables)
    }

    fn defined_twice(&self, sigil: char, name: &Name<'_>, start: usize) -> Fault {
        self.text.at(start).error(format!("`{sigil}{name}` is defined twice"))
    }

    fn directives(&mut self, starts: &[usize]) -> Result<()> {
        let mut layout = None;
        let mut triple_text = self.text;
        let mut layout_text = self.text;
        for &start in starts {
            let mut text = self.text.at(start);
            let keyword = match text.word() {
                b"module" => text.expect_word("asm").map(|()| &b"asm"[..])?,
                b"target" if text.at_word("triple") || text.at_word("datalayout") => text.word(),
                b"target" => return Err(text.expected("`triple` or `datalayout`")),
                word => word,
            };
            if keyword != b"asm" {
                text.expect(b'=')?;
            }
            let before = text;
            let value = text.string()?;
            match keyword {
                b"asm" => self.module.assembly.push(self.module.ctx.string(value)),
                b"triple" => {
                    self.module.ctx.triple = String::from_utf8_lossy(&value).into_owned();
                    triple_text = before;
                }
                b"datalayout" => {
                    let parsed = DataLayout::parse(&String::from_utf8_lossy(&value));
                    layout = Some(parsed.map_err(|error| before.error(error.to_string()))?);
                    layout_text = before;
                }
                _ => self.module.source_filename = Some(self.module.ctx.string(value)),
            }
            text.expect_entity_end()?;
        }
        // Field offsets are worked out while reading, so they must agree with what LLVM's tools will assume.
        let triple = &self.module.ctx.triple;
        let layout = match layout {
            Some(given) if given.as_str().is_empty() => DataLayout::for_triple(triple).unwrap_or(given),
            Some(given) => given,
            None => DataLayout::for_triple(triple).ok_or_else(|| {
                triple_text
                    .error("the data layout of this triple is not known; add a line `target datalayout = \"...\"`")
            })?,
        };
        self.module.ctx.set_layout(layout);
        // Offsets in bytes are written as so many `i8`s.
        if self.module.ctx.alloc_size(Type::I8) != Some(1) {
            return Err(layout_text.error("`i8` must be aligned to one byte"));
        }
        Ok(())
    }

    fn types(&mut self, definitions: &[Definition<'a>]) -> Result<()> {
        for Definition { name, start, value } in definitions {
            if self
                .tables
                .types
                .insert(
                    name.clone(),
                    NamedType {
                        start: *value,
                        ty: Default::default(),
                    },
                )
                .is_some()
            {
                return Err(self.defined_twice('%', name, *start));
            }
        }
        let mut parser = self.parser();
        parser.in_type_definition = true;
        definitions
            .iter()
            .try_for_each(|definition| parser.named_type(&definition.name, definition.start).map(drop))
    }

    fn comdats(&mut self, definitions: &[Definition<'a>]) -> Result<()> {
        let mut parser = Parser::new(self.text, &self.module.ctx, &self.tables);
        for definition in definitions {
            let name = parser.seek(definition.start).comdat_name()?;
            let text = &mut parser.seek(definition.value).text;
            text.expect_word("comdat")?;
            let kind = text.eat_keyword(|word| match word {
                b"noduplicates" => Some(ComdatKind::NoDeduplicate),
                _ => ComdatKind::from_keyword(word),
            });
            if self
                .module
                .comdats
                .insert(name, kind.ok_or_else(|| text.expected("a kind such as `any`"))?)
                .is_some()
            {
                return Err(self.defined_twice('$', &definition.name, definition.start));
            }
            text.expect_entity_end()?;
        }
        Ok(())
    }

    fn attribute_groups(&mut self, definitions: &[Definition<'a>]) -> Result<()> {
        for definition in definitions {
            let mut parser = self.parser();
            parser.seek(definition.value).text.expect(b'{')?;
            let set = parser.attributes(Place::Function)?;
            if !parser.text.eat(b'}') {
                return Err(parser.text.expected("an attribute or `}`"));
            }
            parser.text.expect_entity_end()?;
            let earlier = self.tables.attribute_groups.get(&definition.name).unwrap_or_default();
            let set = self
                .module
                .ctx
                .attrs_with(earlier, self.module.ctx.attrs(set).list().iter().cloned());
            self.tables.attribute_groups.insert(definition.name.clone(), set);
        }
        Ok(())
    }

    fn symbol_heads<'o>(&mut self, outlines: &'o [SymbolOutline<'a>]) -> Result<Vec<Declared<'a, 'o>>> {
        let read_batch = |parser: &mut Parser<'a, '_>, batch: &[SymbolOutline<'a>]| {
            let heads = batch.iter().map(|outline| parser.symbol_head(outline));
            heads.collect::<Result<Vec<_>>>()
        };
        let (heads, _) = super::in_batches(self.text, &self.module.ctx, &self.tables, outlines, read_batch)?;
        let mut declared = Vec::with_capacity(outlines.len());
        for (outline, (symbol, rest)) in outlines.iter().zip(heads.into_iter().flatten()) {
            let is_intrinsic =
                !rest.is_definition && symbol.as_function().is_some() && symbol.name().starts_with("llvm.");
            if is_intrinsic && upgrade::is_obsolete(&self.module.ctx, &symbol) {
                continue;
            }
            // Several old names of an intrinsic may have become one.
            let twin = is_intrinsic.then(|| self.module.ctx.lookup(symbol.name())).flatten();
            let twice = |reader: &Self| reader.defined_twice('@', &outline.name, outline.name_start);
            let global = twin
                .map_or_else(|| self.module.ctx.add_symbol(symbol), Ok)
                .map_err(|_| twice(self))?;
            if self.tables.globals.insert(outline.name.clone(), global).is_some() {
                return Err(twice(self));
            }
            if twin.is_none() {
                declared.push(Declared { global, outline, rest });
            }
        }
        Ok(declared)
    }

    fn named_metadata(&mut self, definitions: &[Definition<'a>]) -> Result<()> {
        let mut parser = Parser::new(self.text, &self.module.ctx, &self.tables);
        for definition in definitions {
            let Name::Text(name) = &definition.name else { continue };
            parser.seek(definition.value).text.expect(b'!')?;
            parser.text.expect(b'{')?;
            let nodes: Vec<_> = parser.list(b'}', Parser::node)?;
            parser.text.expect_entity_end()?;
            self.module
                .named_metadata
                .entry(self.module.ctx.string(name))
                .or_default()
                .extend(nodes);
        }
        self.block_references.extend(parser.block_references);
        Ok(())
    }

    /// Completes each symbol, and gives the bodies that are left to read.
    fn symbol_tails(&mut self, declared: Vec<Declared<'a, '_>>) -> Result<Vec<BodyOutline<'a>>> {
        let module = &self.module;
        let read_batch = |parser: &mut Parser<'a, '_>, batch: &[Declared<'a, '_>]| {
            let mut completed = Vec::with_capacity(batch.len());
            for Declared { global, rest, .. } in batch {
                let mut symbol = module.ctx.symbol(*global).clone();
                parser.symbol_tail(&mut symbol, rest, &module.comdats)?;
                completed.push((symbol, parser.text.position()));
            }
            Ok(completed)
        };
        let (completed, references) = super::in_batches(self.text, &module.ctx, &self.tables, &declared, read_batch)?;
        self.block_references.extend(references);
        let mut bodies = Vec::new();
        for (declared, (symbol, end)) in declared.into_iter().zip(completed.into_iter().flatten()) {
            let Declared { global, outline, rest } = declared;
            if rest.is_definition && symbol.as_function().is_some() {
                let span = end..outline.span.end.max(end);
                bodies.push(BodyOutline {
                    global,
                    span,
                    params: rest.params,
                });
            }
            *self.module.ctx.symbol_mut(global) = symbol;
        }
        Ok(bodies)
    }

    /// Reads the bodies, and says whether the verifier has passed them. It sees each while that is still in the cache.
    fn bodies(&mut self, outlines: &[BodyOutline<'a>]) -> Result<bool> {
        for outline in outlines {
            self.module.set_defined(outline.global, true);
        }
        let has_findings = AtomicBool::new(false);
        let ctx = &self.module.ctx;
        let memory = || (Scratch::default(), Verifier::new(ctx));
        let read_batch =
            |parser: &mut Parser<'a, '_>, memory: &mut (Scratch<'a>, Verifier<'_>), batch: &[BodyOutline<'a>]| {
                let (scratch, verifier) = memory;
                let mut bodies = Vec::with_capacity(batch.len());
                for outline in batch {
                    let body = BodyReader::read(parser, scratch, outline)?;
                    if !verifier.check(&body).is_empty() {
                        has_findings.store(true, Ordering::Relaxed);
                    }
                    bodies.push(body);
                }
                Ok(bodies)
            };
        let (batches, references) = super::in_batches_with(self.text, ctx, &self.tables, outlines, memory, read_batch)?;
        let mut wanted: HashMap<Global, Vec<BlockReference<'a>>> = HashMap::default();
        for reference in std::mem::take(&mut self.block_references).into_iter().chain(references) {
            wanted.entry(reference.function).or_default().push(reference);
        }
        for (outline, mut body) in outlines.iter().zip(batches.into_iter().flatten()) {
            if let Some(references) = wanted.remove(&outline.global) {
                self.label_blocks(outline, &mut body, &references)?;
            }
            self.module.set_boxed_body(body);
        }
        match wanted.values().flatten().map(|reference| reference.start).min() {
            Some(start) => Err(self
                .text
                .at(start)
                .error("a `blockaddress` needs a function that has a body")),
            None => Ok(!has_findings.into_inner()),
        }
    }

    /// Few functions have the address of a block taken, so such a one is read again for the numbers of its blocks.
    fn label_blocks(
        &self,
        outline: &BodyOutline<'a>,
        function: &mut Function,
        references: &[BlockReference<'a>],
    ) -> Result<()> {
        let mut scratch = Scratch::default();
        BodyReader::read(&mut self.parser(), &mut scratch, outline)?;
        let named = function
            .blocks()
            .map(|block| (Name::Text(function.block_name(block).as_bytes().to_vec().into()), block));
        let numbered = scratch
            .numbered_blocks
            .iter()
            .map(|&(number, block)| (Name::Number(number), block));
        let blocks: HashMap<Name<'_>, Block> = named.chain(numbered).collect();
        for BlockReference {
            block, label, start, ..
        } in references
        {
            let missing = || {
                self.text
                    .at(*start)
                    .error(format!("that function has no block `%{block}`"))
            };
            function.set_address_label(*blocks.get(block).ok_or_else(missing)?, Some(*label));
        }
        Ok(())
    }

    /// The verifier's first finding, at its instruction or else at its symbol.
    #[cold]
    fn locate(&self, errors: ir::VerifyErrors, symbols: &[SymbolOutline<'a>], bodies: &[BodyOutline<'a>]) -> Fault {
        let Some(ir::Finding {
            message, global, inst, ..
        }) = errors.findings.into_iter().next()
        else {
            return self.text.error("this module is not valid");
        };
        let mut scratch = Scratch::default();
        scratch.starts = Some(Vec::new());
        if let Some(body) = bodies.iter().find(|body| Some(body.global) == global)
            && BodyReader::read(&mut self.parser(), &mut scratch, body).is_ok()
            && let Some(&start) = inst.and_then(|inst| scratch.starts.as_ref()?.get(inst.index()))
        {
            return self.text.at(start).error(message);
        }
        let symbol = symbols
            .iter()
            .find(|symbol| global.is_some() && self.tables.globals.get(&symbol.name) == global);
        symbol
            .map_or(self.text, |symbol| self.text.at(symbol.name_start))
            .error(message)
    }
}
