//! Attributes: in line on parameters and results, and in numbered groups for functions and calls.

use super::numbering::Hole;
use super::{Printer, Spelt};
use crate::ir::{AttrSet, Attribute, MemoryEffects, MemoryKind, ModRef};

impl Printer<'_> {
    /// Each attribute of a parameter or result, followed by a space.
    #[inline]
    pub(super) fn attributes(&mut self, set: AttrSet) -> &mut Self {
        if set == AttrSet::EMPTY {
            return self;
        }
        self.memoized(Spelt::Attributes(set), |printer| printer.spell_attributes(set))
    }

    fn spell_attributes(&mut self, set: AttrSet) {
        for attribute in self.ctx.attrs(set).list() {
            self.attribute(attribute, "align ").text(" ");
        }
    }

    /// ` #N`, unless the set is empty.
    pub(super) fn group(&mut self, set: AttrSet) -> &mut Self {
        if set != AttrSet::EMPTY {
            self.text(" #").hole(Hole::Group(set));
        }
        self
    }

    pub(super) fn attribute_groups(&mut self, groups: impl Iterator<Item = AttrSet>) {
        for (number, set) in groups.enumerate() {
            self.text_if(number == 0, "\n")
                .text("attributes #")
                .number(number)
                .text(" = { ");
            for attribute in self.ctx.attrs(set).list() {
                self.attribute(attribute, "align=").text(" ");
            }
            self.text("}\n");
        }
    }

    fn attribute(&mut self, attribute: &Attribute, align: &str) -> &mut Self {
        match *attribute {
            Attribute::Flag(flag) => self.text(flag.keyword()),
            Attribute::Typed(kind, ty) => self.text(kind.keyword()).text("(").ty(ty).text(")"),
            Attribute::Align(bytes) => self.text(align).number(bytes.bytes()),
            Attribute::Dereferenceable(bytes) => self.text("dereferenceable(").number(bytes).text(")"),
            Attribute::DereferenceableOrNull(bytes) => self.text("dereferenceable_or_null(").number(bytes).text(")"),
            Attribute::Memory(effects) => self.memory_effects(effects),
            Attribute::NoCapture => self.text("captures(none)"),
            Attribute::Range(low, high) => {
                // A bound is a number even where its type is `i1`.
                let bound = |printer: &mut Self, bound| match printer.ctx.as_int(bound) {
                    Some(int) => _ = printer.number(int.signed()),
                    None => _ = printer.value(bound),
                };
                let ty = self.ctx.constant_type(low);
                self.text("range(").ty(ty).text(" ").list([low, high], bound).text(")")
            }
            Attribute::Other(ref text) => self.text(text),
            Attribute::Pair(ref key, ref value) if value.is_empty() => self.text("\"").text(key).text("\""),
            Attribute::Pair(ref key, ref value) => self.text("\"").text(key).text("\"=\"").text(value).text("\""),
        }
    }

    fn memory_effects(&mut self, effects: MemoryEffects) -> &mut Self {
        let access = |access: ModRef| ["none", "read", "write", "readwrite"][usize::from(access.bits())];
        let default = effects.get(MemoryKind::Other);
        let general = (!default.is_empty() || effects == MemoryEffects::NONE).then_some(MemoryKind::Other);
        let exceptions = MemoryKind::ALL
            .iter()
            .copied()
            .filter(|&kind| effects.get(kind) != default);
        self.text("memory(")
            .list(general.into_iter().chain(exceptions), |printer, kind| {
                let named = kind != MemoryKind::Other;
                printer
                    .text_if(named, kind.keyword())
                    .text_if(named, ": ")
                    .text(access(effects.get(kind)));
            });
        self.text(")")
    }
}
