//! Which pass is running, and what the passes have said so far.

use std::cell::{Cell, RefCell};
use std::time::Instant;

use super::changes::ChangeCounter;
use super::report::Log;
use super::{Driver, DriverOptions, Remark};

/// What all the threads of one run share.
pub(super) struct Session<'a> {
    pub driver: Driver<'a>,
    pub changes: ChangeCounter,
}

/// The log of one thread's work on a batch of functions or on the module.
pub(super) struct Recorder<'a> {
    pub session: &'a Session<'a>,
    /// A panic leaves this at the innermost pass that was running.
    pass: Cell<&'static str>,
    log: RefCell<Log>,
}

impl<'a> Recorder<'a> {
    pub fn new(session: &'a Session<'a>, pass: &'static str) -> Self {
        Self {
            session,
            pass: Cell::new(pass),
            log: RefCell::default(),
        }
    }

    #[inline]
    pub fn options(&self) -> &DriverOptions {
        &self.session.driver.options
    }

    pub fn pass(&self) -> &'static str {
        self.pass.get()
    }

    /// Goes back to the pass `outer` after a panic, and gives the one that was running.
    pub fn resume(&self, outer: &'static str) -> &'static str {
        self.pass.replace(outer)
    }

    pub fn count(&self, name: &'static str, amount: usize) {
        self.log.borrow_mut().count(self.pass.get(), name, amount as u64);
    }

    pub fn remark(&self, remark: Remark) {
        self.log.borrow_mut().remarks.push(remark);
    }

    /// Moves the remarks so far to the end of `remarks`.
    #[inline]
    pub fn move_remarks(&self, remarks: &mut Vec<Remark>) {
        if self.options().remarks {
            remarks.append(&mut self.log.borrow_mut().remarks);
        }
    }

    pub fn absorb(&self, log: Log) {
        self.log.borrow_mut().absorb(log);
    }

    pub fn into_log(self) -> Log {
        self.log.into_inner()
    }

    /// Runs `job` as the pass `name`.
    pub fn as_pass<R>(&self, name: &'static str, job: impl FnOnce() -> R) -> R {
        let outer = self.pass.replace(name);
        let result = if self.options().time_passes {
            self.timed(name, job)
        } else {
            job()
        };
        self.pass.set(outer);
        result
    }

    /// Charges the pass `name` for the time in `job` that no pass within it claims.
    fn timed<R>(&self, name: &'static str, job: impl FnOnce() -> R) -> R {
        let claimed_before = self.log.borrow().total_time();
        let start = Instant::now();
        let result = job();
        let mut log = self.log.borrow_mut();
        let claimed_within = log.total_time() - claimed_before;
        log.time(name, start.elapsed().saturating_sub(claimed_within));
        result
    }
}
