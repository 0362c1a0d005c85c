//! Random loop nests, dense in what loop analyses get wrong: narrow counters that wrap, every kind of exit test,
//! and accesses of mixed widths that overlap from one iteration to another.

/// The bytes of the array. Both pointers start near the middle, and most subscripts stay inside.
const ARRAY_BYTES: usize = 4200;

/// A module whose variables are stack slots. With `observes`, each counter is passed to an external function.
pub fn program(seed: u64, observes: bool) -> String {
    let mut writer = Writer {
        state: seed.wrapping_mul(0x9e37_79b9_7f4a_7c15),
        observes,
        body: String::new(),
        slots: String::new(),
        names: 0,
    };
    for _ in 0..writer.pick(&[1, 1, 2]) {
        writer.write_loop(None);
    }
    let contents: String = (0..ARRAY_BYTES)
        .map(|_| char::from(writer.pick(b"abcdefghijklmnopqrstuvwxyz0123456789")))
        .collect();
    let Writer { body, slots, .. } = writer;
    format!(
        r#"target datalayout = "e-i64:64-n8:16:32:64"
@array = global [{ARRAY_BYTES} x i8] c"{contents}", align 16
@cell = global i32 7
declare void @see(i64) nounwind willreturn memory(inaccessiblemem: readwrite)
define internal i32 @kernel(ptr %a, ptr %b, ptr noalias align 4 dereferenceable(4) %cell, i64 %x, i64 %y) {{
  %sum = alloca i32
{slots}  store i32 1, ptr %sum
{body}  %result = load i32, ptr %sum
  ret i32 %result
fail:
  ret i32 0
}}
define i32 @run(i8 noundef %gap, i8 noundef %p, i8 noundef %q) {{
  %near = srem i8 %gap, 12
  %a = getelementptr i8, ptr @array, i64 2048
  %b = getelementptr i32, ptr %a, i8 %near
  %x = sext i8 %p to i64
  %y = sext i8 %q to i64
  %result = call i32 @kernel(ptr %a, ptr %b, ptr @cell, i64 %x, i64 %y)
  ret i32 %result
}}
"#
    )
}

struct Writer {
    state: u64,
    observes: bool,
    body: String,
    slots: String,
    names: u32,
}

/// A loop's variable. A pointer's is read as its distance from `%a`.
struct Counter {
    slot: String,
    ty: &'static str,
    /// How its accesses extend and scale it.
    extension: &'static str,
    scale: i64,
}

impl Writer {
    /// A linear congruential generator, so that a seed names the same program for good.
    fn below(&mut self, limit: usize) -> usize {
        self.state = self
            .state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%n{}", self.names)
    }

    fn line(&mut self, text: String) {
        self.body += &format!("  {text}\n");
    }

    fn value(&mut self, text: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {text}"));
        name
    }

    fn label(&mut self, block: &str) {
        self.body += &format!("{}:\n", &block[1..]);
    }

    fn enter(&mut self, block: &str) {
        self.line(format!("br label {block}"));
        self.label(block);
    }

    /// Goes on if the condition holds, and to `otherwise` if not.
    fn require(&mut self, condition: String, otherwise: &str) {
        let next = self.name();
        self.line(format!("br i1 {condition}, label {next}, label {otherwise}"));
        self.label(&next);
    }

    fn read(&mut self, counter: &Counter) -> String {
        self.value(format!("load {}, ptr {}", counter.ty, counter.slot))
    }

    /// The counter plus `offset`, in 64 bits.
    fn index(&mut self, counter: &Counter, offset: i64) -> String {
        let (ty, value) = (counter.ty, self.read(counter));
        if ty == "ptr" {
            let [at, base] = [&value, "%a"].map(|pointer| self.value(format!("ptrtoint ptr {pointer} to i64")));
            let distance = self.value(format!("sub i64 {at}, {base}"));
            return self.value(format!("add i64 {distance}, {offset}"));
        }
        let (is_early, flags) = (self.one_in(2), self.pick(&["", "nsw", "nsw", "nsw"]));
        let value = if is_early {
            self.value(format!("add {flags} {ty} {value}, {offset}"))
        } else {
            value
        };
        let value = if ty == "i64" {
            value
        } else {
            self.value(format!("{} {ty} {value} to i64", counter.extension))
        };
        if is_early {
            value
        } else {
            self.value(format!("add nsw i64 {value}, {offset}"))
        }
    }

    fn limit(&mut self, ty: &str, outer: Option<&Counter>) -> String {
        let wide = match (self.below(8), outer) {
            (0, _) => self.pick(&["%x", "%y"]).to_owned(),
            (1 | 2, _) => {
                let argument = self.pick(&["%x", "%y"]);
                self.value(format!("and i64 {argument}, 15"))
            }
            (3, Some(outer)) => {
                let index = self.index(outer, 0);
                self.value(format!("freeze i64 {index}"))
            }
            _ => {
                let number = self
                    .pick(&[0, 0, 0, 1, 2, 3, 5, 8, 12, 20, -1, -3, 126, 127, -128])
                    .to_string();
                if ty != "ptr" {
                    return number;
                }
                number
            }
        };
        match ty {
            "i64" => wide,
            "ptr" => self.value(format!("getelementptr i32, ptr %a, i64 {wide}")),
            _ => self.value(format!("trunc i64 {wide} to {ty}")),
        }
    }

    fn write_loop(&mut self, outer: Option<&Counter>) {
        let ty = self.pick(&["i8", "i8", "i32", "i32", "i64", "ptr"]);
        let (extension, scale) = (
            self.pick(&["sext", "sext", "zext", "zext nneg"]),
            self.pick(&[4, 4, 4, 8, -4, 2]),
        );
        let counter = Counter {
            slot: self.name(),
            ty,
            extension,
            scale,
        };
        self.slots += &format!("  {} = alloca {ty}\n", counter.slot);
        let (start, end, step) = (
            self.limit(ty, outer),
            self.limit(ty, outer),
            self.pick(&[1, 1, 1, 1, -1, -1, 2, -2, 3]),
        );
        let predicates = if step > 0 {
            ["slt", "slt", "ult", "sle", "ule", "ne"]
        } else {
            ["sgt", "sgt", "ugt", "sge", "uge", "ne"]
        };
        let predicate = if self.one_in(20) {
            self.pick(&["eq", "slt", "ugt"])
        } else {
            self.pick(&predicates)
        };
        let test = |writer: &mut Self, value: &str| writer.value(format!("icmp {predicate} {ty} {value}, {end}"));
        let (header, exit, tests_first) = (self.name(), self.name(), self.one_in(3));

        self.line(format!("store {ty} {start}, ptr {}", counter.slot));
        if !tests_first && !self.one_in(3) {
            let guard = test(self, &start);
            self.require(guard, &exit);
        }
        if self.one_in(8) {
            self.line("store i32 3, ptr %cell".to_owned());
        }
        self.enter(&header);
        if self.one_in(10) {
            let stays = self.condition(&counter);
            self.require(stays, "%fail");
        }
        if tests_first {
            let value = self.read(&counter);
            let stays = test(self, &value);
            self.require(stays, &exit);
        }
        for _ in 0..self.pick(&[0, 1, 2, 3, 4, 5, 6]) {
            match self.below(16) {
                0 if outer.is_none() => self.write_loop(Some(&counter)),
                1 => {
                    let stays = self.condition(&counter);
                    self.require(stays, &exit);
                }
                2 | 3 => {
                    let (runs, join) = (self.condition(&counter), self.name());
                    self.require(runs, &join);
                    self.statement(&counter);
                    self.enter(&join);
                }
                _ => self.statement(&counter),
            }
        }
        let old = self.read(&counter);
        let flags = if ty == "ptr" {
            self.pick(&["", "inbounds"])
        } else {
            self.pick(&["", "nsw", "nsw", "nuw"])
        };
        let next = self.value(match ty {
            "ptr" => format!("getelementptr {flags} i32, ptr {old}, i64 {step}"),
            _ if step < 0 && flags == "nuw" => format!("sub nuw {ty} {old}, {}", -step),
            _ => format!("add {flags} {ty} {old}, {step}"),
        });
        self.line(format!("store {ty} {next}, ptr {}", counter.slot));
        if tests_first {
            self.line(format!("br label {header}"));
        } else {
            let tested = if self.one_in(5) { old } else { next };
            let stays = test(self, &tested);
            self.line(format!("br i1 {stays}, label {header}, label {exit}"));
        }
        self.label(&exit);
        if self.one_in(2) {
            let last = self.index(&counter, 0);
            let last = self.value(format!("trunc i64 {last} to i32"));
            self.accumulate(last);
        }
    }

    fn condition(&mut self, counter: &Counter) -> String {
        let predicate = self.pick(&["ne", "ne", "slt", "ult", "sgt", "uge"]);
        if self.one_in(4) {
            let bound = self.limit("i64", None);
            return self.value(format!("icmp {predicate} i64 %y, {bound}"));
        }
        if self.one_in(2) {
            let (value, limit) = (self.read(counter), self.limit(counter.ty, None));
            return self.value(format!("icmp {predicate} {} {value}, {limit}", counter.ty));
        }
        let sum = self.value("load i32, ptr %sum".to_owned());
        let low = self.value(format!("and i32 {sum}, 7"));
        self.value(format!("icmp {predicate} i32 {low}, 5"))
    }

    fn accumulate(&mut self, value: String) {
        let sum = self.value("load i32, ptr %sum".to_owned());
        let scaled = self.value(format!("mul i32 {sum}, 5"));
        let sum = self.value(format!("add i32 {scaled}, {value}"));
        self.line(format!("store i32 {sum}, ptr %sum"));
    }

    fn statement(&mut self, counter: &Counter) {
        let (offset, base) = (self.pick(&[-2, -1, 0, 0, 1, 1, 2, 3]), self.pick(&["%a", "%a", "%b"]));
        if self.observes && self.one_in(2) {
            let (index, factor) = (self.index(counter, offset), self.pick(&["1", "3", "%x"]));
            let product = self.value(format!("mul i64 {index}, {factor}"));
            return self.line(format!("call void @see(i64 {product})"));
        }
        let address = match self.below(14) {
            0 | 2 | 3 => self.pick(&["%cell", "%cell", "%cell", base]).to_owned(),
            _ if counter.ty == "ptr" && base == "%a" => {
                let pointer = self.read(counter);
                self.value(format!("getelementptr i32, ptr {pointer}, i64 {offset}"))
            }
            odd => {
                let scale = if counter.ty == "ptr" {
                    1
                } else if odd == 1 {
                    4
                } else {
                    counter.scale
                };
                let index = self.index(counter, offset);
                let bytes = self.value(format!("mul i64 {index}, {scale}"));
                self.value(format!("getelementptr i8, ptr {base}, i64 {bytes}"))
            }
        };
        let ty = if self.one_in(8) { "i16" } else { "i32" };
        if self.one_in(2) {
            let loaded = self.value(format!("load {ty}, ptr {address}, align 1"));
            let loaded = if ty == "i16" {
                self.value(format!("zext i16 {loaded} to i32"))
            } else {
                loaded
            };
            return self.accumulate(loaded);
        }
        let value = if self.one_in(5) {
            "-1".to_owned()
        } else {
            self.value("load i32, ptr %sum".to_owned())
        };
        let value = if ty == "i16" {
            self.value(format!("trunc i32 {value} to i16"))
        } else {
            value
        };
        self.line(format!("store {ty} {value}, ptr {address}, align 1"));
    }
}
