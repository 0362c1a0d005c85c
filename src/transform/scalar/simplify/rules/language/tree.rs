//! The decision tree, which leads from an instruction to the few rules that may fit it.
//!
//! Every path looks at features in one order, each at most once, and equal subtrees are shared. So the cost of a
//! lookup does not grow with the number of rules. The tree only filters: a rule that it offers is still matched in full.

use std::collections::HashMap;

use super::tables::{
    BOOL, Candidate, Feature, Kind, NO_SLOT, Node, Opcode, Rule, Span, Tables, Term, class, key, traits,
};
use super::vocabulary::predicate;

/// In the order in which they are looked at.
const FEATURES: [Feature; 9] = [
    Feature::Operand(0),
    Feature::Operand(1),
    Feature::Operand(2),
    Feature::Inner(0, 1),
    Feature::Inner(1, 1),
    Feature::Inner(0, 0),
    Feature::Inner(1, 0),
    Feature::Inner(2, 1),
    Feature::Inner(2, 0),
];

/// How many candidates must ask about an operand's operand for it to be worth a node; a third of them must, too.
const INNER_THRESHOLD: usize = 3;

/// A set of keys.
type Keys = u128;
const ALL_KEYS: Keys = Keys::MAX;

/// A candidate, with the keys that it accepts for each feature.
struct Row {
    candidate: Candidate,
    accepts: [Keys; FEATURES.len()],
}

/// Adds the tree for the rules of `tables`.
pub fn grow(tables: &mut Tables) -> Result<(), String> {
    let mut rows = Vec::new();
    let mut by_opcode = vec![Vec::new(); Opcode::ALL.len()];
    for (index, rule) in tables.rules.iter().enumerate() {
        let root = &tables.terms[usize::from(rule.pattern)];
        let Kind::Op(opcode) = root.kind else { continue };
        for swaps in 0..=swap_bits(tables, root) {
            let candidate = Candidate {
                rule: u16::try_from(index).map_err(|_| TOO_MANY)?,
                swaps,
                needs: needed_traits(tables, rule, swaps),
                twins: twins(tables, rule, swaps),
            };
            by_opcode[opcode as usize].push(rows.len());
            rows.push(Row {
                candidate,
                accepts: FEATURES.map(|feature| accepted_keys(tables, rule, swaps, feature)),
            });
        }
    }
    let mut grower = Grower {
        tables,
        rows,
        grown: HashMap::new(),
    };
    for members in by_opcode {
        let root = grower.node(0, members)?;
        grower.tables.roots.to_mut().push(root);
    }
    Ok(())
}

const TOO_MANY: &str = "there are too many rules for one set";

struct Grower<'a> {
    tables: &'a mut Tables,
    rows: Vec<Row>,
    /// The node for each level and list of rows.
    grown: HashMap<(usize, Vec<usize>), u16>,
}

impl Grower<'_> {
    /// The node that tells `members` apart by the features from `level` on.
    fn node(&mut self, level: usize, members: Vec<usize>) -> Result<u16, String> {
        let level = (level..FEATURES.len())
            .find(|&level| self.is_worth_asking(level, &members))
            .unwrap_or(FEATURES.len());
        let identity = (level, members.clone());
        if let Some(&node) = self.grown.get(&identity) {
            return Ok(node);
        }
        let node = if level == FEATURES.len() {
            self.leaf(&members)
        } else {
            self.fork(level, &members)?
        };
        let place = u16::try_from(self.tables.nodes.len()).map_err(|_| TOO_MANY)?;
        self.tables.nodes.to_mut().push(node);
        self.grown.insert(identity, place);
        Ok(place)
    }

    fn is_worth_asking(&self, level: usize, members: &[usize]) -> bool {
        let askers = members.iter().filter(|&&row| self.rows[row].accepts[level] != ALL_KEYS);
        match FEATURES[level] {
            Feature::Inner(..) => askers.count() >= INNER_THRESHOLD.max(members.len() / 3),
            _ => askers.count() >= 1,
        }
    }

    fn leaf(&mut self, members: &[usize]) -> Node {
        let start = self.tables.candidates.len();
        let candidates = members.iter().map(|&row| self.rows[row].candidate);
        self.tables.candidates.to_mut().extend(candidates);
        Node {
            feature: Feature::Leaf,

            members: Span::new(start, self.tables.candidates.len()),
        }
    }

    fn fork(&mut self, level: usize, members: &[usize]) -> Result<Node, String> {
        let accepted = members.iter().map(|&row| self.rows[row].accepts[level]);
        let mentioned = accepted
            .filter(|&keys| keys != ALL_KEYS)
            .fold(0, |all, keys| all | keys);
        let default = self.child(level, members, key::OTHER)?;
        let mut edges = Vec::new();
        for key in 0..key::COUNT {
            let is_mentioned = mentioned >> key & 1 == 1;
            edges.push(if is_mentioned {
                self.child(level, members, key)?
            } else {
                default
            });
        }
        let start = self.tables.edges.len();
        self.tables.edges.to_mut().extend(edges);
        Ok(Node {
            feature: FEATURES[level],
            members: Span::new(start, self.tables.edges.len()),
        })
    }

    fn child(&mut self, level: usize, members: &[usize], key: u8) -> Result<u16, String> {
        let accepts = |row: &usize| self.rows[*row].accepts[level] >> key & 1 == 1;
        let remaining = members.iter().copied().filter(accepts).collect();
        self.node(level + 1, remaining)
    }
}

fn swap_bits(tables: &Tables, term: &Term) -> u8 {
    let args = term.args().iter().map(|&arg| &tables.terms[usize::from(arg)]);
    args.fold(term.swap, |bits, arg| bits | swap_bits(tables, arg))
}

fn keys(members: &[u8]) -> Keys {
    members.iter().fold(0, |keys, key| keys | 1 << key)
}

/// The part of a rule's pattern that stands at `feature`.
fn pattern_at<'t>(tables: &'t Tables, rule: &Rule, swaps: u8, feature: Feature) -> Option<&'t Term> {
    let root = &tables.terms[usize::from(rule.pattern)];
    let operand = |parent: &Term, index: u8| {
        let index = index ^ u8::from(parent.swap & swaps != 0);
        let place = parent.operands().get(usize::from(index))?;
        Some(&tables.terms[usize::from(*place)])
    };
    match feature {
        Feature::Operand(index) => operand(root, index),
        Feature::Inner(outer, inner) => operand(root, outer).and_then(|parent| operand(parent, inner)),
        Feature::Leaf => None,
    }
}

fn twins(tables: &Tables, rule: &Rule, swaps: u8) -> Option<[Feature; 2]> {
    let variable_at = |feature| {
        let term = pattern_at(tables, rule, swaps, feature)?;
        (term.kind == Kind::Value && term.slot != NO_SLOT).then_some(term.slot)
    };
    FEATURES.iter().enumerate().find_map(|(index, &second)| {
        let variable = variable_at(second)?;
        let &first = FEATURES[..index]
            .iter()
            .find(|&&first| variable_at(first) == Some(variable))?;
        Some([first, second])
    })
}

fn accepted_keys(tables: &Tables, rule: &Rule, swaps: u8, feature: Feature) -> Keys {
    let pattern = pattern_at(tables, rule, swaps, feature);
    match pattern {
        Some(constant) if constant.kind == Kind::Constant && wants_power_of_two(tables, rule, constant.slot) => {
            keys(&[key::TRUE, key::ONE, key::INT_MIN, key::POWER_OF_TWO])
        }
        _ => pattern.map_or(ALL_KEYS, value_keys),
    }
}

/// Whether one of the clauses is `is_power_of_two` of the constant in `slot`: `ctpop(C) == 1`.
fn wants_power_of_two(tables: &Tables, rule: &Rule, slot: u8) -> bool {
    let term = |place: u16| &tables.terms[usize::from(place)];
    let wanted = [
        Kind::Int(predicate::EQUAL.into()),
        Kind::Op(Opcode::CtPop),
        Kind::Int(1),
    ];
    tables.clauses[rule.clauses.range()].iter().any(|clause| {
        let test = term(clause.term);
        clause.slot == NO_SLOT
            && test.kind == Kind::Op(Opcode::ICmp)
            && test.args.map(|arg| term(arg).kind) == wanted
            && term(term(test.args[1]).args[0]).slot == slot
    })
}

fn needed_traits(tables: &Tables, rule: &Rule, swaps: u8) -> u8 {
    let term = |place: u16| &tables.terms[usize::from(place)];
    let root = term(rule.pattern);
    let mut needs = 0;

    let last = term(root.operands()[root.operands().len() - 1]);
    let is_pair = matches!(last.kind, Kind::Op(opcode) if opcode.gives_pair());
    if last.ty == BOOL && !is_pair {
        needs |= traits::CONDITION;
    }
    let checks = &tables.type_checks[rule.type_checks.range()];
    if checks
        .iter()
        .any(|check| check.ty == last.ty && check.class == class::POINTER)
    {
        needs |= traits::POINTER;
    }
    if let (Kind::Op(Opcode::ICmp | Opcode::FCmp), Kind::Int(code @ 1..16)) = (root.kind, term(root.args[0]).kind) {
        let code = code as u8;
        let code = if root.swap & swaps == 0 {
            code
        } else {
            predicate::swapped(code)
        };
        needs |= (code + 1) << traits::IMMEDIATE_SHIFT;
    }
    if root.kind == Kind::Op(Opcode::PtrAdd)
        && let Kind::Int(scale @ 0..16) = term(root.args[2]).kind
    {
        needs |= (scale as u8 + 1) << traits::IMMEDIATE_SHIFT;
    }
    needs
}

/// The keys of the values that a pattern can match.
fn value_keys(term: &Term) -> Keys {
    use key::*;
    match term.kind {
        Kind::Value | Kind::Ask(_) => ALL_KEYS,
        Kind::Constant => keys(&[ZERO, TRUE, ONE, ALL_ONES, INT_MIN, INT_MAX, POWER_OF_TWO, NUMBER]),
        Kind::Int(0) | Kind::Null => keys(&[ZERO]),
        Kind::Int(1) => keys(&[ONE, TRUE]),
        Kind::Int(-1) => keys(&[ALL_ONES, TRUE]),
        Kind::Int(_) => keys(&[ALL_ONES, INT_MIN, INT_MAX, POWER_OF_TWO, NUMBER]),
        Kind::Float(_) => keys(&[NUMBER]),
        // In one or two bits these are also 0, 1 or -1. Rules about the extremes are of no use there.
        Kind::IntMin => keys(&[INT_MIN]),
        Kind::IntMax => keys(&[INT_MAX]),
        Kind::Undef | Kind::Poison => keys(&[UNDEFINED]),
        Kind::Op(opcode) => keys(&[of(opcode)]),
    }
}
