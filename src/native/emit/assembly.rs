//! Inline assembly without instructions, which programs use as a barrier to optimisation.

use super::state::{Emitter, Lanes};
use crate::ir::{Access, Call, InlineAsm, Type, Value};
use crate::native::error::{Supported, unsupported};

/// A constraint, and the argument that it takes if it takes one.
struct Operand<'a> {
    constraint: &'a str,
    argument: Option<Value>,
}

impl Operand<'_> {
    fn is_output(&self) -> bool {
        self.constraint.starts_with('=')
    }

    /// Whether this is an input in the place of the output at `position`.
    fn is_tied_to(&self, output: &Self, position: usize) -> bool {
        let names_position = |choice: &str| choice.trim_start_matches('%').parse() == Ok(position);
        let shares_register =
            self.constraint.starts_with('{') && self.constraint == output.constraint.trim_start_matches(['=', '&']);
        shares_register || self.constraint.split('|').any(names_position)
    }
}

/// An output in memory takes its address as an argument; other outputs are results.
fn operands<'a>(constraints: &'a str, args: &[Value]) -> Vec<Operand<'a>> {
    let mut args = args.iter().copied();
    let mut operands = Vec::new();
    for constraint in constraints.split(',') {
        if constraint.starts_with(['~', '!']) {
            continue;
        }
        let is_result = constraint.starts_with('=') && !constraint.contains('*');
        let argument = if is_result { None } else { args.next() };
        operands.push(Operand { constraint, argument });
    }
    operands
}

impl Emitter<'_> {
    /// An output that is tied to an input is that input. Any other holds whatever its place did.
    pub fn empty_assembly(&mut self, asm: InlineAsm, call: &Call<'_>, ty: Type) -> Supported<Lanes> {
        let ctx = self.ctx;
        if !self.is_blank(&ctx.text(asm.template)) {
            return unsupported("inline assembly");
        }
        let constraints = ctx.text(asm.constraints);
        let operands = operands(&constraints, call.args);
        let mut result_types = (0..).map_while(|index| {
            if ty.is_aggregate() {
                ctx.member_type(ty, index)
            } else {
                Some(ty)
            }
        });
        let mut lanes = Lanes::new();
        for (position, output) in operands.iter().take_while(|operand| operand.is_output()).enumerate() {
            let tied = operands.iter().find(|input| input.is_tied_to(output, position));
            let input = tied.and_then(|input| input.argument);
            if input.is_none() && output.constraint.contains('{') {
                return unsupported("inline assembly that reads a named register");
            }
            match (output.argument, input) {
                (Some(address), Some(input)) => self.store_value(input, address, Access::default())?,
                (Some(_), None) => {}
                (None, Some(input)) => {
                    let input_lanes = self.lanes(input)?;
                    let result_type = result_types.next().unwrap_or(Type::VOID);
                    lanes.extend(self.regroup(self.type_of(input), &input_lanes, result_type)?);
                }
                (None, None) => lanes.extend(self.zeros(result_types.next().unwrap_or(Type::VOID))?),
            }
        }
        if lanes.len() != self.scalars(ty)?.len() {
            return unsupported("inline assembly whose constraints do not fit its type");
        }
        self.compiler_barrier();
        Ok(lanes)
    }

    /// Whether assembly has only blanks and comments.
    fn is_blank(&self, template: &str) -> bool {
        let is_comment = |line: &str| {
            let is_block_comment = line.starts_with("/*") && line.find("*/") == Some(line.len() - 2);
            is_block_comment || line.starts_with("//") || line.starts_with('#') && self.machine.is_x86()
        };
        template
            .lines()
            .map(str::trim)
            .all(|line| line.is_empty() || is_comment(line))
    }
}
