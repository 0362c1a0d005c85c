//! Debug information: newer fields go, and records that an older LLVM lacks become ones that it has.

use super::super::metadata::record_keyword;
use super::constants::Constants;
use super::{Outcome, RECORDS_SINCE, require, since};
use crate::ir::{Context, DebugKind, DebugLocation, DebugRecord, Function, Md, MdNode, MdOperand, Module, Str, Type};

/// LLVM 16 parses `dbg.assign`, but its back end does not yet follow it by default.
pub(super) const ASSIGNMENTS_SINCE: u32 = 17;

#[rustfmt::skip]
const FIELDS: &[(u32, &[&str])] = &[
    (19, &[
        "ptrAuthKey", "ptrAuthIsAddressDiscriminated", "ptrAuthExtraDiscriminator", "ptrAuthIsaPointer",
        "ptrAuthAuthenticatesNullValues",
    ]),
    (20, &["num_extra_inhabitants", "specification"]),
    (21, &["atomGroup", "atomRank", "keyInstructions", "enumKind", "bitStride", "coroSuspendIdx"]),
    (22, &["dataSize", "sourceLanguageVersion"]),
];

const KINDS: &[(u32, &[&str])] = &[(21, &["DISubrangeType", "DIFixedPointType"])];

/// A name in a field that came with a version, and the nearest that is older.
struct Respelling {
    since: u32,
    name: &'static str,
    older: &'static str,
}

#[rustfmt::skip]
const RESPELLINGS: &[Respelling] = &[
    Respelling { since: 17, name: "DW_LANG_C17", older: "DW_LANG_C11" },
    Respelling { since: 17, name: "DW_LANG_C_plus_plus_17", older: "DW_LANG_C_plus_plus_14" },
    Respelling { since: 17, name: "DW_LANG_C_plus_plus_20", older: "DW_LANG_C_plus_plus_14" },
    Respelling { since: 17, name: "Apple", older: "Default" },
    Respelling { since: 19, name: "DW_TAG_template_alias", older: "DW_TAG_typedef" },
    Respelling { since: 19, name: "DW_TAG_LLVM_ptrauth_type", older: "DW_TAG_typedef" },
    Respelling { since: 21, name: "DW_CC_LLVM_DeviceKernel", older: "DW_CC_LLVM_OpenCLKernel" },
    Respelling { since: 22, name: "DW_LNAME_C", older: "DW_LANG_C11" },
    Respelling { since: 22, name: "DW_LNAME_C_plus_plus", older: "DW_LANG_C_plus_plus_14" },
    Respelling { since: 22, name: "DW_LNAME_Rust", older: "DW_LANG_Rust" },
];

pub(super) fn rewrite(module: &mut Module, version: u32, constants: &mut Constants) -> Outcome {
    for node in (0..module.ctx.md_count() as u32).map(Md::from_u32) {
        if let Some(older) = older_node(&module.ctx, version, module.ctx.md(node))? {
            module.ctx.replace_md(node, older);
        }
        if let Some(older) = with_older_constants(&module.ctx, constants, module.ctx.md(node))? {
            module.ctx.replace_md(node, older);
        }
    }
    for func in module.bodies.iter_mut().filter(|func| func.has_debug_records()) {
        rewrite_records(&module.ctx, func, version, constants);
    }
    Ok(())
}

/// The node with its constants rewritten, if it holds any that have parts.
fn with_older_constants(ctx: &Context, constants: &mut Constants, node: &MdNode) -> Outcome<Option<MdNode>> {
    let mut values = node.operands().filter_map(MdOperand::as_value);
    if values.all(|value| {
        ctx.constant(value)
            .is_none_or(|constant| constant.operands().is_empty())
    }) {
        return Ok(None);
    }
    let mut older = node.clone();
    for (_, operand) in &mut older.fields {
        if let MdOperand::Value(value) = operand {
            *value = constants.rewrite(ctx, *value)?;
        }
    }
    Ok(Some(older))
}

/// The node for `version`, if that differs.
fn older_node(ctx: &Context, version: u32, node: &MdNode) -> Outcome<Option<MdNode>> {
    if node.kind == Str::EMPTY {
        return Ok(None);
    }
    let kind = ctx.text(node.kind);
    require(version, since(KINDS, &kind), || format!("a `{kind}`"))?;
    let mut fields = Vec::with_capacity(node.fields.len());
    for &(name, operand) in &node.fields {
        fields.extend(older_field(ctx, version, &kind, name, operand)?);
    }
    let is_same = *fields == *node.fields;
    Ok((!is_same).then(|| MdNode {
        fields: fields.into(),
        ..*node
    }))
}

fn older_field(
    ctx: &Context,
    version: u32,
    kind: &str,
    name: Str,
    operand: MdOperand,
) -> Outcome<Option<(Str, MdOperand)>> {
    let text = ctx.text(name);
    if version < since(FIELDS, &text) {
        return Ok(None);
    }
    let word = |word| MdOperand::Text(ctx.string(word));
    let operand = match (kind, &*text, operand) {
        ("DILabel", "column" | "isArtificial", _) if version < 21 => return Ok(None),
        ("DIDerivedType", "tag", tag) if version < 18 && tag == word("DW_TAG_variable") => word("DW_TAG_member"),
        ("DISubprogram", "retainedNodes", MdOperand::Node(list)) => MdOperand::Node(retained_nodes(ctx, version, list)),
        (_, "size" | "offset", MdOperand::Node(_)) => {
            require(version, 21, || format!("a `{kind}` whose {text} is computed"))?;
            operand
        }
        (_, _, MdOperand::Text(spelt)) => {
            let is_it = |row: &&Respelling| version < row.since && row.name.as_bytes() == ctx.bytes(spelt);
            RESPELLINGS.iter().find(is_it).map_or(operand, |row| word(row.older))
        }
        _ => operand,
    };
    if text == "sourceLanguageName" {
        let is_respelt = matches!(operand, MdOperand::Text(spelt) if ctx.bytes(spelt).starts_with(b"DW_LANG"));
        require(version, if is_respelt { 0 } else { 22 }, || {
            "this `sourceLanguageName`".to_owned()
        })?;
        return Ok(Some((ctx.string("language"), operand)));
    }
    Ok(Some((name, operand)))
}

/// A function's list of its variables and labels has since gained its imports, and then its types.
fn retained_nodes(ctx: &Context, version: u32, list: Md) -> Md {
    let is_allowed = |item: &MdOperand| match item.as_node().map(|item| ctx.bytes(ctx.md(item).kind)) {
        Some(b"DILocalVariable" | b"DILabel") => true,
        Some(b"DIImportedEntity") => version >= 17,
        _ => false,
    };
    if ctx.md(list).operands().all(|item| is_allowed(&item)) {
        return list;
    }
    ctx.add_md(MdNode::tuple(ctx.md(list).operands().filter(is_allowed)))
}

fn rewrite_records(ctx: &Context, func: &mut Function, version: u32, constants: &mut Constants) {
    let records = func.all_insts().flat_map(|inst| func.debug_records(inst));
    for (id, mut record) in records.map(|(id, record)| (id, record.clone())).collect::<Vec<_>>() {
        record.map_values(|value| {
            let value = func.debug_value(ctx, value);
            constants
                .rewrite(ctx, value)
                .unwrap_or_else(|_| ctx.poison(ctx.constant_type(value)))
        });
        match record.kind {
            DebugKind::DeclareValue => record.kind = DebugKind::Value,
            DebugKind::Assign { .. } if version < ASSIGNMENTS_SINCE => record.kind = DebugKind::Value,
            _ => {}
        }
        if version < 19 {
            forget_bit_extracts(ctx, &mut record);
        }
        if version < RECORDS_SINCE {
            declare_intrinsic(ctx, record.kind);
        }
        if let Some(place) = func.debug_record_mut(id) {
            *place = record;
        }
    }
}

/// Makes a variable unknown if its value needs `DW_OP_LLVM_extract_bits`.
fn forget_bit_extracts(ctx: &Context, record: &mut DebugRecord) {
    let Some(expression) = record.expression.map(|node| ctx.md(node)) else {
        return;
    };
    let starts_with =
        |operand, start: &[u8]| matches!(operand, MdOperand::Text(text) if ctx.bytes(text).starts_with(start));
    if !expression
        .operands()
        .any(|operand| starts_with(operand, b"DW_OP_LLVM_extract_bits"))
    {
        return;
    }
    let fragment = expression
        .fields
        .iter()
        .skip_while(|(_, operand)| !starts_with(*operand, b"DW_OP_LLVM_fragment"));
    record.expression = Some(ctx.add_md(MdNode {
        fields: fragment.copied().collect(),
        ..*expression
    }));
    record.values = DebugLocation::Single(ctx.undef(Type::PTR));
}

fn declare_intrinsic(ctx: &Context, kind: DebugKind) {
    let name = format!("llvm.dbg.{}", record_keyword(kind));
    if ctx.lookup(&name).is_none() {
        let count = match kind {
            DebugKind::Label => 1,
            DebugKind::Assign { .. } => 6,
            _ => 3,
        };
        ctx.declare_function(&name, ctx.plain_signature(Type::VOID, &[Type::METADATA; 6][..count]));
    }
}
