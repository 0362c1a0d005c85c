//! Sets of compiled rules: the built-in one, and a user's.

use std::fmt;

use super::language::tables::Tables;
use super::language::{Compiler, RuleError};

/// Peephole rules, compiled to a decision tree. `docs/peepholes.md` describes their language.
///
/// Give a set of your own to the driver, and every `simplify` that it runs tries those rules before the built-in ones.
///
/// ```
/// use swpp_midend::transform::simplify::RuleSet;
/// use swpp_midend::{pass::Driver, pipeline, target, text};
///
/// let rules = RuleSet::parse("mine.rules", "udiv(x:i8, 200) => zext(ugt(x, 199))")?;
/// let mut module = text::parse("define i8 @f(i8 %x) {\n %y = udiv i8 %x, 200\n ret i8 %y\n}")?;
/// let target = target::for_triple(&module.ctx.triple);
/// Driver::new(target).with_pass_data(&rules).run(&pipeline::o2(target), &mut module)?;
/// assert!(!text::print(&module).contains("udiv"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct RuleSet {
    pub(super) tables: Tables,
}

/// What the build script has made of the files in `builtin/`.
static BUILT_IN: RuleSet = {
    use super::language::tables::{Feature::*, Kind::*, Opcode::*, Question::*, *};
    use std::borrow::Cow;
    RuleSet {
        tables: include!(concat!(env!("OUT_DIR"), "/rules.rs")),
    }
};

impl RuleSet {
    /// The rules that [`Simplify`](super::super::Simplify) always applies.
    #[inline]
    pub fn built_in() -> &'static Self {
        &BUILT_IN
    }

    /// Compiles the rules in `text`, which errors call `name`. This checks their types; `tools/prove` checks that
    /// they are right.
    pub fn parse(name: &str, text: &str) -> Result<Self, RuleError> {
        let mut compiler = Compiler::new();
        compiler.add(name, text)?;
        Ok(Self {
            tables: compiler.finish()?,
        })
    }

    /// The text of each rule, with its alternatives written out. A built-in rule's statistic has that name.
    pub fn texts(&self) -> Vec<&str> {
        let tables = &self.tables;
        let mut texts: Vec<&str> = tables
            .rules
            .iter()
            .map(|rule| &tables.text[rule.text.range()])
            .collect();
        texts.dedup();
        texts
    }
}

impl fmt::Debug for RuleSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.texts()).finish()
    }
}
