//! What a run of a pipeline has to say: statistics, times and remarks.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Change;
use crate::ir::SourceLocation;

/// Whether a remark tells of a change, or of one that was passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RemarkKind {
    /// The pass did this.
    Applied,
    /// The pass left a candidate alone, for this reason.
    Missed,
}

/// Something that a pass did or passed over.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Remark {
    /// The pass.
    pub pass: String,
    /// Whether it acted.
    pub kind: RemarkKind,
    /// The function, without the `@`.
    pub function: String,
    /// The place in the source, where the module has debug information.
    pub location: Option<SourceLocation>,
    /// The instruction, by its opcode and any names that it and its block had then: `%x = load in %loop`.
    #[serde(default)]
    pub instruction: String,
    /// What happened, and why.
    pub message: String,
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{}: ", location.to_string().escape_debug())?;
        }
        let kind = if self.kind == RemarkKind::Applied {
            "applied"
        } else {
            "missed"
        };
        write!(
            f,
            "{} {kind} in @{}: {}",
            self.pass,
            self.function.escape_debug(),
            self.message
        )?;
        if self.location.is_none() {
            write!(f, " ({})", self.instruction.escape_debug())
        } else {
            Ok(())
        }
    }
}

/// What a run of a pipeline has to say. All but the times are the same for any number of threads.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// For each pass, how often it did each thing that it counts.
    pub statistics: BTreeMap<String, BTreeMap<String, u64>>,
    /// The time in each pass with the analyses that it asked for, summed over threads, where that was asked for.
    pub times: BTreeMap<String, Duration>,
    /// The remarks, where they were asked for.
    pub remarks: Vec<Remark>,
    /// The last change that was made, where the run had a [limit](super::DriverOptions::change_limit) on them.
    #[serde(default)]
    pub last_change: Option<Change>,
}

impl Report {
    /// One statistic; 0 if the pass never counted it.
    pub fn statistic(&self, pass: &str, name: &str) -> u64 {
        self.statistics
            .get(pass)
            .and_then(|counts| counts.get(name))
            .copied()
            .unwrap_or(0)
    }

    /// Adds what another run has to say.
    pub fn absorb(&mut self, other: Self) {
        for (pass, counts) in other.statistics {
            let totals = self.statistics.entry(pass).or_default();
            for (name, count) in counts {
                *totals.entry(name).or_default() += count;
            }
        }
        for (pass, time) in other.times {
            *self.times.entry(pass).or_default() += time;
        }
        self.last_change = other.last_change.or(self.last_change.take());
        self.remarks.extend(other.remarks);
    }
}

/// A report in the making, cheap enough to keep one for each batch.
#[derive(Default)]
pub(super) struct Log {
    counts: Totals<(&'static str, &'static str), u64>,
    times: Totals<&'static str, Duration>,
    pub remarks: Vec<Remark>,
}

type Totals<K, V> = Vec<(K, V)>;

fn add<K: PartialEq, V: std::ops::AddAssign>(totals: &mut Totals<K, V>, key: K, amount: V) {
    match totals.iter_mut().rfind(|(other, _)| *other == key) {
        Some((_, total)) => *total += amount,
        None => totals.push((key, amount)),
    }
}

impl Log {
    pub fn count(&mut self, pass: &'static str, name: &'static str, amount: u64) {
        if amount != 0 {
            add(&mut self.counts, (name, pass), amount);
        }
    }

    pub fn time(&mut self, pass: &'static str, time: Duration) {
        add(&mut self.times, pass, time);
    }

    pub fn total_time(&self) -> Duration {
        self.times.iter().map(|(_, time)| time).sum()
    }

    pub fn absorb(&mut self, other: Log) {
        for (key, amount) in other.counts {
            add(&mut self.counts, key, amount);
        }
        for (pass, time) in other.times {
            self.time(pass, time);
        }
        self.remarks.extend(other.remarks);
    }

    pub fn into_report(self) -> Report {
        let times = self
            .times
            .into_iter()
            .map(|(pass, time)| (pass.to_owned(), time))
            .collect();
        let mut report = Report {
            times,
            remarks: self.remarks,
            ..Report::default()
        };
        for ((name, pass), amount) in self.counts {
            report
                .statistics
                .entry(pass.to_owned())
                .or_default()
                .insert(name.to_owned(), amount);
        }
        report
    }
}
