//! Each debug node by itself: its fields, and the kinds of the nodes that they name.

use bitvec::vec::BitVec;
use rustc_hash::FxHashSet;

use super::super::Check;
use super::kind_name;
use super::kinds::{self, Kinds, Known};
use super::schema::{Field, Holds, Need, Role, Schema};
use crate::ir::{Context, Md, MdNode, MdOperand, Str};
use crate::parallel;

/// Whether no node of the context has a fault, whether or not anything uses it.
pub(super) fn are_all_sound(ctx: &Context, kinds: &Kinds, is_strict: bool) -> bool {
    let verdicts = parallel::map_with(
        kinds::jobs(kinds.node_count()),
        || NodeChecker::new(ctx, kinds, is_strict),
        |checker, mut job| job.all(|index| checker.check(Md::from_u32(index)).is_ok()),
    );
    !verdicts.contains(&false)
}

/// Checks every node that can be reached from those that it is given, once.
pub(super) struct NodeWalker<'a> {
    checker: NodeChecker<'a>,
    seen: BitVec,
    pending: Vec<Md>,
}

impl<'a> NodeWalker<'a> {
    pub fn new(ctx: &'a Context, kinds: &'a Kinds, is_strict: bool) -> Self {
        Self {
            checker: NodeChecker::new(ctx, kinds, is_strict),
            seen: BitVec::repeat(false, ctx.md_count()),
            pending: Vec::new(),
        }
    }

    /// Checks all that `root` leads to and that has not been seen, and gives the first fault.
    pub fn walk(&mut self, root: Md) -> Check {
        let ctx = self.checker.ctx;
        self.reach(root);
        while let Some(node) = self.pending.pop() {
            let contents = ctx.md(node);
            for operand in contents.operands().filter_map(MdOperand::as_node) {
                self.reach(operand);
            }
            let with_subject = |fault| format!("{} {fault}", describe(ctx, contents));
            self.checker.check(node).map_err(with_subject)?;
        }
        Ok(())
    }

    fn reach(&mut self, node: Md) {
        if !self.seen.replace(node.as_u32() as usize, true) {
            self.pending.push(node);
        }
    }
}

/// The most fields that a schema has.
const MAX_FIELDS: usize = u32::BITS as usize;

struct NodeChecker<'a> {
    ctx: &'a Context,
    kinds: &'a Kinds,
    is_strict: bool,
    /// The bare words that have been found to suit a field: its kind of node, its name, and the word.
    fitting_words: FxHashSet<[Str; 3]>,
    /// The fields of the node at hand, by their positions in its schema.
    values: [MdOperand; MAX_FIELDS],
    /// A bit for each of those that is there.
    present: u32,
}

impl<'a> NodeChecker<'a> {
    fn new(ctx: &'a Context, kinds: &'a Kinds, is_strict: bool) -> Self {
        Self {
            ctx,
            kinds,
            is_strict,
            fitting_words: FxHashSet::default(),
            values: [MdOperand::Null; MAX_FIELDS],
            present: 0,
        }
    }

    #[inline]
    fn check(&mut self, node: Md) -> Check {
        if self.kinds.is_tuple(node) {
            return Ok(());
        }
        let known = self.kinds.known(node).ok_or("is no kind of node that LLVM has")?;
        if matches!(known.schema.kind, "DIExpression" | "DIArgList") {
            return Ok(());
        }
        let contents = self.ctx.md(node);
        self.check_fields(known, contents)?;
        if self.is_strict && known.schema.kind != "DILocation" {
            self.check_together(known.schema, contents)?;
        }
        Ok(())
    }

    /// A field of the node at hand; null where there is none.
    #[inline(always)]
    fn field(&self, schema: &Schema, name: &str) -> MdOperand {
        match schema.fields.iter().position(|field| field.name == name) {
            Some(at) if self.present & 1 << at != 0 => self.values[at],
            _ => MdOperand::Null,
        }
    }

    /// Whether the `DISubprogram` at hand describes a body. In the older spelling it does unless it says otherwise.
    fn is_definition(&self, schema: &Schema) -> bool {
        const DEFINITION_FLAG: u32 = 8;
        match self.field(schema, "spFlags") {
            MdOperand::Text(flags) => {
                let mut words = self.ctx.bytes(flags).split(|&byte| byte == b'|');
                words.any(|word| word.trim_ascii() == b"DISPFlagDefinition")
            }
            MdOperand::Number(flags) => flags & DEFINITION_FLAG != 0,
            _ if let MdOperand::Text(truth) = self.field(schema, "isDefinition") => self.ctx.bytes(truth) == b"true",
            _ => true,
        }
    }

    /// The rules that tie a node's fields to each other.
    fn check_together(&self, schema: &Schema, contents: &MdNode) -> Check {
        let ctx = self.ctx;
        let has = |name| !matches!(self.field(schema, name), MdOperand::Null | MdOperand::Number(0));
        match schema.kind {
            // Whether the module lists it is not asked, since `opt` lets a unit through that is not listed.
            "DICompileUnit" => require!(contents.distinct, "must be `distinct`"),
            "DISubprogram" => {
                require!(has("file") || !has("line"), "has a `line`, so it needs a `file`");
                if self.is_definition(schema) {
                    require!(
                        contents.distinct && has("unit"),
                        "is a definition, so it must be `distinct` and have a `unit`"
                    );
                } else {
                    require!(!has("unit"), "is a declaration, so it cannot have a `unit`");
                }
            }
            "DILocalVariable" => {
                let ty = self
                    .field(schema, "type")
                    .as_node()
                    .and_then(|ty| self.kinds.schema_of(ty));
                require!(
                    ty.is_none_or(|ty| ty.kind != "DISubroutineType"),
                    "cannot hold a function, only a pointer to one"
                );
            }
            "DIGlobalVariable" => {
                let is_declared = matches!(self.field(schema, "isDefinition"), MdOperand::Text(truth) if ctx.bytes(truth) == b"false");
                require!(is_declared || has("type"), "needs the field `type`");
            }
            "DISubrange" | "DIGenericSubrange" => {
                require!(
                    !has("count") || !has("upperBound"),
                    "cannot have both a `count` and an `upperBound`"
                );
            }
            "DICompositeType" if let MdOperand::Text(tag) = self.field(schema, "tag") => {
                if ctx.bytes(tag) == b"DW_TAG_array_type" {
                    require!(has("baseType"), "is an array, so it needs a `baseType`");
                } else if let Some(name) = ["dataLocation", "associated", "allocated", "rank"]
                    .into_iter()
                    .find(|name| has(name))
                {
                    return Err(format!("is no array, so it cannot have the field `{name}`"));
                }
                let is_variant_part = ctx.bytes(tag) == b"DW_TAG_variant_part";
                require!(
                    is_variant_part || !has("discriminator"),
                    "is no variant part, so it cannot have a `discriminator`"
                );
            }
            "DIFile" => check_checksum(ctx, contents)?,
            "DIAssignID" => require!(contents.distinct, "must be `distinct`"),
            _ => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn check_fields(&mut self, known: &Known, contents: &MdNode) -> Check {
        let fields = known.schema.fields;
        let mut present = 0;
        for &(name, operand) in &contents.fields {
            let Some(at) = known.names.iter().position(|&known| known == name) else {
                return Err(unknown_field(known.schema, &self.ctx.text(name)));
            };
            let field = &fields[at];
            require!(present & 1 << at == 0, "has the field `{}` twice", field.name);
            present |= 1 << at;
            self.values[at] = operand;
            let is_missing = operand == MdOperand::Null && field.need == Need::NotNull;
            require!(
                !is_missing && self.suits(field, [contents.kind, name], operand),
                "has {} as its `{}`, which must be {}",
                self.describe_operand(operand),
                field.name,
                describe_wanted(field.holds)
            );
        }
        self.present = present;
        let missing = known.required & !present;
        require!(
            missing == 0,
            "needs the field `{}`",
            fields[missing.trailing_zeros() as usize].name
        );
        Ok(())
    }

    /// As [`Self::fits`], for the field that has this kind of node and this name.
    #[inline(always)]
    fn suits(&mut self, field: &Field, [kind, name]: [Str; 2], operand: MdOperand) -> bool {
        match (field.holds, operand) {
            (Holds::Number, MdOperand::Number(_)) => true,
            (_, MdOperand::Text(word)) if self.fitting_words.contains(&[kind, name, word]) => true,
            (holds, MdOperand::Text(word)) => {
                let fits = self.fits(holds, operand);
                if fits {
                    self.fitting_words.insert([kind, name, word]);
                }
                fits
            }
            (holds, _) => self.fits(holds, operand),
        }
    }

    fn fits(&self, holds: Holds, operand: MdOperand) -> bool {
        let schema = |node| self.kinds.schema_of(node);
        let role = |node| schema(node).map_or(Role::Other, |schema| schema.role);
        match (holds, operand) {
            (Holds::Anything, _)
            | (Holds::Bound, MdOperand::Value(_) | MdOperand::Null)
            | (Holds::ListOf(_), MdOperand::Null)
            | (Holds::Number | Holds::Bound | Holds::Words(_) | Holds::OneOf(_), MdOperand::Number(_))
            | (Holds::String, MdOperand::String(_))
            | (Holds::Tuple | Holds::Kind(_) | Holds::Type | Holds::Scope | Holds::LocalScope, MdOperand::Null) => true,
            (_, MdOperand::Text(text)) => spelling_fits(holds, self.ctx.bytes(text)),
            (_, MdOperand::Node(_)) if !self.is_strict => true,
            (Holds::ListOf(&item), MdOperand::Node(node)) => {
                let list = self.ctx.md(node);
                list.kind == Str::EMPTY && list.operands().all(|operand| self.fits(item, operand))
            }
            (Holds::Bound, MdOperand::Node(node)) => schema(node)
                .is_some_and(|schema| matches!(schema.kind, "DILocalVariable" | "DIGlobalVariable" | "DIExpression")),
            (Holds::Tuple, MdOperand::Node(node)) => self.kinds.is_tuple(node),
            (Holds::Kind(kind), MdOperand::Node(node)) => schema(node).is_some_and(|schema| schema.kind == kind),
            (Holds::Type, MdOperand::Node(node)) => role(node) == Role::Type,
            (Holds::Scope, MdOperand::Node(node)) => role(node) != Role::Other,
            (Holds::LocalScope, MdOperand::Node(node)) => role(node) == Role::LocalScope,
            _ => false,
        }
    }

    fn describe_operand(&self, operand: MdOperand) -> String {
        match operand {
            MdOperand::Null => "null".to_owned(),
            MdOperand::Node(node) => kind_name(self.ctx, node),
            MdOperand::String(_) => "a string".to_owned(),
            MdOperand::Value(_) => "a constant".to_owned(),
            MdOperand::Number(number) => number.to_string(),
            MdOperand::Text(text) => format!("`{}`", self.ctx.text(text)),
        }
    }
}

fn check_checksum(ctx: &Context, file: &MdNode) -> Check {
    let (MdOperand::Text(kind), MdOperand::String(sum)) =
        (file.field(ctx, "checksumkind"), file.field(ctx, "checksum"))
    else {
        return Ok(());
    };
    let digits = match ctx.bytes(kind) {
        b"CSK_MD5" => 32,
        b"CSK_SHA1" => 40,
        _ => 64,
    };
    let sum = ctx.bytes(sum);
    require!(
        sum.len() == digits && sum.iter().all(u8::is_ascii_hexdigit),
        "needs a `checksum` of {digits} hexadecimal digits"
    );
    Ok(())
}

fn spelling_fits(holds: Holds, text: &[u8]) -> bool {
    let is_number = |word: &[u8]| matches!(word, [b'-' | b'0'..=b'9', ..] | [b'u' | b's', b'0', b'x', ..]);
    match holds {
        Holds::Number | Holds::Bound => is_number(text),
        Holds::Bool => matches!(text, b"true" | b"false"),
        Holds::OneOf(words) => is_number(text) || words.iter().any(|word| word.as_bytes() == text),
        Holds::Words(start) => {
            let mut words = text.split(|&byte| byte == b'|').map(<[u8]>::trim_ascii);
            words.all(|word| word.starts_with(start.as_bytes()) || is_number(word))
        }
        _ => false,
    }
}

fn describe_wanted(holds: Holds) -> String {
    match holds {
        Holds::Number => "a number".to_owned(),
        Holds::String => "a string".to_owned(),
        Holds::Bool => "`true` or `false`".to_owned(),
        Holds::Words(start) => format!("a name that starts with `{start}`"),
        Holds::OneOf(words) => format!("one of {}", words.join(", ")),
        Holds::Anything => "something".to_owned(),
        Holds::Tuple => "a tuple".to_owned(),
        Holds::ListOf(&item) => format!("a tuple in which each is {}", describe_wanted(item)),
        Holds::Bound => "a number, a variable or an expression".to_owned(),
        Holds::Kind(kind) => format!("a `{kind}`"),
        Holds::Type => "a type".to_owned(),
        Holds::Scope => "a scope".to_owned(),
        Holds::LocalScope => "a `DISubprogram` or a `DILexicalBlock`".to_owned(),
    }
}

fn unknown_field(schema: &Schema, name: &str) -> String {
    let names = schema.fields.iter().map(|field| field.name);
    match names.min_by_key(|known| strsim::damerau_levenshtein(known, name)) {
        Some(nearest) if !name.is_empty() => format!("has no field `{name}`; the nearest is `{nearest}`"),
        _ => "has a field that it should not".to_owned(),
    }
}

/// A node by its kind, name and line, since it has no number of its own.
fn describe(ctx: &Context, contents: &MdNode) -> String {
    let mut text = format!("the `{}`", ctx.text(contents.kind));
    if let MdOperand::String(name) = contents.field(ctx, "name") {
        text += &format!(" \"{}\"", ctx.text(name));
    }
    if let MdOperand::Number(line) = contents.field(ctx, "line") {
        text += &format!(" for line {line}");
    }
    text
}
