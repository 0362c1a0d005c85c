//! Walks the decision tree, and tries the candidates at its leaf.

use super::language::tables::{Candidate, Feature, Tables, key, traits};
use super::matcher::Matcher;
use super::opcodes::Operation;
use super::{RuleSet, Site, numbers};
use crate::ir::{Constant, Context, Type, Value};

/// The result of the first rule that applies to the site, whose instruction is `operation`.
#[inline]
pub fn first_match(site: &Site<'_>, operation: Operation<'_>) -> Option<Value> {
    if let Some(added) = site.added_rules
        && let Some((_, result)) = try_rules(site, &added.tables, operation)
    {
        site.plan.rule.set(Some("added rules"));
        return Some(result);
    }
    let tables = &RuleSet::built_in().tables;
    let (candidate, result) = try_rules(site, tables, operation)?;
    let text = tables.rules[usize::from(candidate.rule)].text;
    site.plan.rule.set(tables.text.get(text.range()));
    Some(result)
}

#[inline(always)]
fn try_rules(site: &Site<'_>, tables: &Tables, operation: Operation<'_>) -> Option<(Candidate, Value)> {
    let mut matcher = None;
    for &candidate in candidates(site, tables, operation) {
        if candidate.needs != 0 && !has_traits(site, operation, candidate.needs) {
            continue;
        }
        if let Some([first, second]) = candidate.twins
            && value_at(site, operation, first) != value_at(site, operation, second)
        {
            continue;
        }
        let matcher = matcher.get_or_insert_with(|| Matcher::new(site, tables));
        if let Some(result) = matcher.attempt(candidate, operation) {
            return Some((candidate, result));
        }
    }
    None
}

#[inline(always)]
fn candidates<'t>(site: &Site<'_>, tables: &'t Tables, operation: Operation<'_>) -> &'t [Candidate] {
    let nodes = &*tables.nodes;
    let edges = &*tables.edges;

    let mut node = &nodes[usize::from(tables.roots[operation.opcode as usize])];
    loop {
        if node.feature == Feature::Leaf {
            return &tables.candidates[node.members.range()];
        }
        let key = value_key(site, value_at(site, operation, node.feature));
        node = &nodes[usize::from(edges[node.members.start as usize + usize::from(key)])];
    }
}

#[inline(always)]
fn value_at<'a>(site: &Site<'a>, operation: Operation<'a>, feature: Feature) -> Option<&'a Value> {
    match feature {
        Feature::Leaf => None,
        Feature::Operand(index) => operation.operands.get(usize::from(index)),
        Feature::Inner(outer, inner) => {
            let &outer = operation.operands.get(usize::from(outer))?;
            definition(site, outer)?.operands.get(usize::from(inner))
        }
    }
}

/// The operation that gives `value`.
#[inline(always)]
pub fn definition<'a>(site: &Site<'a>, value: Value) -> Option<Operation<'a>> {
    let inst = value.as_inst()?;
    Operation::of(site.ctx, site.func.op(inst), site.func.operands(inst))
}

#[inline(always)]
fn has_traits(site: &Site<'_>, operation: Operation<'_>, needs: u8) -> bool {
    let immediate = u32::from(needs >> traits::IMMEDIATE_SHIFT).checked_sub(1);
    if immediate.is_some_and(|immediate| immediate != operation.immediate) {
        return false;
    }
    match operation.operands.last() {
        Some(&last) if needs & (traits::CONDITION | traits::POINTER) != 0 => {
            let ty = site.ctx.scalar_type(site.func.type_of(site.ctx, last));
            if needs & traits::CONDITION != 0 {
                ty == Type::I1
            } else {
                ty.is_ptr()
            }
        }
        _ => true,
    }
}

#[inline(always)]
fn value_key(site: &Site<'_>, value: Option<&Value>) -> u8 {
    match value {
        Some(&value) if value.is_constant() => constant_key(site.ctx, value),
        Some(&value) => definition(site, value).map_or(key::OTHER, |found| key::of(found.opcode)),
        None => key::OTHER,
    }
}

fn constant_key(ctx: &Context, value: Value) -> u8 {
    if value.as_global().is_some() {
        return key::OTHER;
    }
    let Some(int) = ctx.as_int(value) else {
        return match ctx.constant(value) {
            Some(Constant::Undef(_) | Constant::Poison(_)) => key::UNDEFINED,
            Some(Constant::Float(..)) => key::NUMBER,
            Some(Constant::Zero(ty)) if ty.is_ptr() => key::ZERO,
            _ => numbers::splat_lane(ctx, value).map_or(key::OTHER, |lane| constant_key(ctx, lane)),
        };
    };
    let bits = int.unsigned();
    let all_ones = numbers::all_ones(int.width());
    match bits {
        0 => key::ZERO,
        1 if all_ones == 1 => key::TRUE,
        1 => key::ONE,
        _ if bits == all_ones => key::ALL_ONES,
        _ if bits == all_ones >> 1 => key::INT_MAX,
        _ if bits - 1 == all_ones >> 1 => key::INT_MIN,
        _ if bits & (bits - 1) == 0 => key::POWER_OF_TWO,
        _ => key::NUMBER,
    }
}
