//! Makes functions from a rule's own pattern, with random types, constants and flags, and now and then a near miss.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use swpp_midend::ir::{FloatPredicate, IntPredicate};

/// A small deterministic generator (SplitMix64).
pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn one_in(&mut self, odds: u64) -> bool {
        self.next().is_multiple_of(odds)
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.next() as usize % options.len()]
    }

    /// A value at which arithmetic of this width tends to change its behaviour.
    pub fn boundary(&mut self, width: u32) -> i128 {
        let power = 1i128 << (self.next() % u64::from(width));
        let (sign, any) = (
            1i128 << (width - 1),
            i128::from(self.next()) << 64 | i128::from(self.next()),
        );
        let small = i128::from(self.next() % u64::from(width + 1));
        let near = self.pick(&[
            0,
            1,
            -1,
            2,
            small,
            small,
            i128::from(width / 2),
            power,
            power,
            power.wrapping_neg(),
            sign,
            any,
        ]);
        near.wrapping_add(self.pick(&[0, 0, 0, 0, -1, 1])) << (128 - width) >> (128 - width)
    }
}

/// The comparisons of integers, by their number in the rule language.
const PREDICATES: [&str; 14] = [
    "", "eq", "ugt", "uge", "ult", "ule", "ne", "", "", "", "sgt", "sge", "slt", "sle",
];
const FLOATS: [f32; 10] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    2.0,
    0.25,
    3.0,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

fn list(json: &Json) -> &[Json] {
    json.as_array().unwrap()
}

fn words(json: &Json) -> Vec<&str> {
    list(json).iter().map(|word| word.as_str().unwrap()).collect()
}

fn int_width(ty: &str) -> Option<u32> {
    ty.strip_prefix('i')?.parse().ok()
}

fn width(ty: &str) -> u32 {
    int_width(ty).unwrap_or(if ty == "float" { 32 } else { 64 })
}

/// Writes one function `@f` for one form of a rule, as `RuleSet::to_json_lines` gives it.
pub struct Writer<'a> {
    random: &'a mut Random,
    /// The scalar type for each type of the rule.
    types: Vec<String>,
    is_vector: bool,
    /// Whether a literal may be off by one, and a required flag left out.
    is_sloppy: bool,
    /// What each variable stands for.
    variables: BTreeMap<u64, String>,
    /// The constants so far, as conditions often want two to be close.
    numbers: Vec<i128>,
    params: Vec<String>,
    body: Vec<String>,
    declarations: BTreeSet<String>,
}

impl<'a> Writer<'a> {
    /// None if the types that were drawn do not suit the pattern.
    pub fn module(form: &Json, widths: &[u32], random: &'a mut Random) -> Option<String> {
        let mut types: Vec<String> = ["i1", "i8", "i32"].map(str::to_owned).into();
        for bound in list(&form["types"]) {
            let fixed = bound["width"].as_u64().unwrap() as u32;
            types.push(match (random.pick(&words(&bound["classes"])), fixed) {
                ("int", 0) => format!("i{}", random.pick(widths)),
                ("int", _) => format!("i{fixed}"),
                ("float", 0) => random.pick(&["float", "double"]).to_owned(),
                ("float", 32) => "float".to_owned(),
                ("float", _) => "double".to_owned(),
                _ => "ptr".to_owned(),
            });
        }
        // The interpreter takes a vector of poison divided by zero for poison, where it is undefined behaviour.
        let rule = form["text"].as_str().unwrap();
        let divides = ["udiv", "sdiv", "urem", "srem"].iter().any(|word| rule.contains(word));
        let mut writer = Self {
            is_vector: !divides && !types.iter().any(|ty| ty == "ptr") && random.one_in(6),
            is_sloppy: random.one_in(4),
            random,
            types,
            variables: BTreeMap::new(),
            numbers: Vec::new(),
            params: Vec::new(),
            body: Vec::new(),
            declarations: BTreeSet::new(),
        };
        let result = writer.value(&form["pattern"])?;
        let ty = writer.full_type(&writer.scalar(&form["pattern"]));
        Some(format!(
            "define {ty} @f({}) {{\n{}  ret {ty} {result}\n}}\n{}",
            writer.params.join(", "),
            writer.body.concat(),
            writer.declarations.into_iter().collect::<String>()
        ))
    }

    fn scalar(&self, term: &Json) -> String {
        self.types[term["type"].as_u64().unwrap() as usize].clone()
    }

    fn full_type(&self, scalar: &str) -> String {
        if self.is_vector {
            format!("<2 x {scalar}>")
        } else {
            scalar.to_owned()
        }
    }

    fn splat(&self, scalar: &str, lane: String) -> String {
        if self.is_vector {
            format!("splat ({scalar} {lane})")
        } else {
            lane
        }
    }

    fn int(&self, scalar: &str, number: i128) -> String {
        let unused = 128 - width(scalar);
        self.splat(scalar, (number << unused >> unused).to_string())
    }

    fn float(&self, scalar: &str, number: f64) -> String {
        self.splat(scalar, format!("0x{:016X}", number.to_bits()))
    }

    fn emit(&mut self, instruction: String) -> String {
        let name = format!("%v{}", self.body.len());
        self.body.push(format!("  {name} = {instruction}\n"));
        name
    }

    fn value(&mut self, term: &Json) -> Option<String> {
        let slot = term["slot"].as_u64();
        if let Some(known) = slot.and_then(|slot| self.variables.get(&slot)) {
            return Some(known.clone());
        }
        let scalar = self.scalar(term);
        let literal = term["literal"].as_str().unwrap();
        let value = match term["head"].as_str().unwrap() {
            "value" => self.unknown(&scalar),
            "constant" => self.constant(&scalar),
            "int" => {
                let error = i128::from(self.is_sloppy && self.random.one_in(3));
                self.int(&scalar, literal.parse::<i128>().unwrap() + error)
            }
            "int_min" => self.int(&scalar, 1 << (width(&scalar) - 1)),
            "int_max" => self.int(&scalar, !(1 << (width(&scalar) - 1))),
            "float" => self.float(&scalar, literal.parse().unwrap()),
            word @ ("null" | "undef" | "poison") => word.to_owned(),
            word => self.operation(word, term)?,
        };
        self.variables.extend(slot.map(|slot| (slot, value.clone())));
        Some(value)
    }

    fn constant(&mut self, scalar: &str) -> String {
        let Some(width) = int_width(scalar) else {
            let number = self.random.pick(&FLOATS);
            return self.float(scalar, number.into());
        };
        let mut number = self.random.boundary(width);
        if !self.numbers.is_empty() && self.random.one_in(2) {
            let earlier = self.random.pick(&self.numbers);
            let rest = i128::from(width).wrapping_sub(earlier);
            number = self
                .random
                .pick(&[earlier, earlier.wrapping_add(1), earlier.wrapping_sub(1), rest]);
        }
        self.numbers.push(number);
        self.int(scalar, number)
    }

    /// An argument, or something made from one of which the analyses know a little.
    fn unknown(&mut self, scalar: &str) -> String {
        let ty = self.full_type(scalar);
        let name = format!("%a{}", self.params.len());
        let promise = if self.random.one_in(4) { "noundef" } else { "" };
        self.params.push(format!("{ty} {promise} {name}"));
        if int_width(scalar).is_none() || !self.random.one_in(3) {
            return name;
        }
        let op = self.random.pick(&["and", "and", "or", "lshr", "shl"]);
        let operand = self.constant(scalar);
        self.emit(format!("{op} {ty} {name}, {operand}"))
    }

    fn flags(&mut self, term: &Json) -> String {
        let mut flags = words(&term["flags"]);
        if self.is_sloppy && self.random.one_in(2) {
            flags.pop();
        }
        let is_plain_select = term["head"] == "select" && !matches!(&*self.scalar(term), "float" | "double");
        for flag in words(&term["possible"]) {
            if !flags.contains(&flag) && !is_plain_select && self.random.one_in(5) {
                flags.push(flag);
            }
        }
        flags.join(" ")
    }

    /// A predicate or a scale.
    fn immediate(&mut self, term: &Json, options: &[usize]) -> usize {
        let drawn = self.random.pick(options).to_string();
        let text = match term["slot"].as_u64() {
            Some(slot) => self.variables.entry(slot).or_insert(drawn),
            None => term["literal"].as_str().unwrap(),
        };
        text.parse().unwrap_or(1)
    }

    fn operation(&mut self, word: &str, term: &Json) -> Option<String> {
        let mut args = list(&term["args"]);
        let flags = self.flags(term);
        let mut predicate = "";
        if word == "icmp" {
            predicate = PREDICATES[self.immediate(&args[0], &[1, 1, 2, 3, 4, 5, 6, 6, 10, 11, 12, 13])];
            args = &args[1..];
        } else if word == "fcmp" {
            predicate = FloatPredicate::ALL[self.immediate(&args[0], &Vec::from_iter(0..16))].keyword();
            args = &args[1..];
        } else if word == "ptradd" {
            let scale = self.immediate(&args[2], &[0, 1, 2, 4, 12]);
            let (base, index) = (self.value(&args[0])?, self.value(&args[1])?);
            let ty = self.scalar(&args[1]);
            return Some(self.emit(format!(
                "getelementptr {flags} [{scale} x i8], ptr {base}, {ty} {index}"
            )));
        }
        let mut values = args.iter().map(|arg| self.value(arg)).collect::<Option<Vec<_>>>()?;
        let commutes = matches!(
            word,
            "add" | "mul" | "and" | "or" | "xor" | "icmp" | "umin" | "smax" | "fadd"
        );
        if commutes && self.random.one_in(2) {
            values.reverse();
            predicate = IntPredicate::from_keyword(predicate).map_or("", |it| it.swapped().keyword());
        }
        let (from, to) = (self.scalar(&args[0]), self.scalar(term));
        let exists = match word {
            "zext" | "sext" | "fpext" => width(&from) < width(&to),
            "trunc" | "fptrunc" => width(&from) > width(&to),
            "bitcast" => width(&from) == width(&to),
            "bswap" => width(&to).is_multiple_of(16),
            "scmp" | "ucmp" => width(&to) > 1,
            _ => true,
        };
        if !exists {
            return None;
        }
        let (source, ty) = (self.full_type(&from), self.full_type(&to));
        let (first, last) = (&values[0], &values[values.len() - 1]);
        let is_cast = word.ends_with("ext") || word.contains("to") || matches!(word, "trunc" | "fptrunc" | "bitcast");
        let pair = format!("{{ {source}, {} }}", self.full_type("i1"));
        let instruction = match word {
            "value_of" => format!("extractvalue {pair} {first}, 0"),
            "overflow_of" => format!("extractvalue {pair} {first}, 1"),
            "select" => format!("select {flags} {source} {first}, {ty} {}, {ty} {last}", values[1]),
            "freeze" | "fneg" => format!("{word} {flags} {ty} {first}"),
            _ if is_cast => format!("{word} {flags} {source} {first} to {ty}"),
            _ if !predicate.is_empty() || swpp_midend::ir::BinaryOp::from_keyword(word).is_some() => {
                format!("{word} {flags} {predicate} {source} {first}, {last}")
            }
            _ if word.ends_with("checked") => self.call(word, &flags, [&from, &to], &pair, &values),
            _ => self.call(word, &flags, [&from, &to], &ty, &values),
        };
        Some(self.emit(instruction))
    }

    fn call(&mut self, word: &str, flags: &str, [from, to]: [&str; 2], ty: &str, values: &[String]) -> String {
        let mut name = format!("llvm.{}", word.replace("checked", "with.overflow").replace('_', "."));
        for scalar in &[to, from][..if word.ends_with("cmp") { 2 } else { 1 }] {
            let kind = if int_width(scalar).is_some() { 'i' } else { 'f' };
            name += &format!(".{}{kind}{}", if self.is_vector { "v2" } else { "" }, width(scalar));
        }
        let mut types = vec![self.full_type(from); values.len()];
        let mut args: Vec<String> = values.iter().map(|value| format!("{} {value}", types[0])).collect();
        if matches!(word, "abs" | "ctlz" | "cttz") {
            types[1] = "i1".to_owned();
            args[1] = format!("i1 {}", values[1].contains('-'));
        }
        self.declarations
            .insert(format!("declare {ty} @{name}({})\n", types.join(", ")));
        format!("call {flags} {ty} @{name}({})", args.join(", "))
    }
}
