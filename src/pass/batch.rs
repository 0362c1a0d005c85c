//! Work on a few functions at a time, one step after another.
//!
//! The code of the passes is larger than the processor's inner caches, and most functions are small. So one function at
//! a time would find each pass cold, and the whole module at a time would find each function cold.

use super::context::Knowledge;
use super::recorder::{Recorder, Session};
use super::report::Log;
use super::{PassContext, PassError, Remark};
use crate::ir::{Bodies, Function, Module};

/// About how many instructions go through the steps together.
pub(super) const BATCH_INSTS: usize = 12_000;

/// A function that has been taken out of its module, for one thread to work on.
pub(super) struct Task {
    pub position: usize,
    pub func: Box<Function>,
    pub knowledge: Box<Knowledge>,
}

/// One step of a job on one function.
#[non_exhaustive]
pub struct Step<'s, 'a, State> {
    /// Which step it is, from 0.
    pub index: usize,
    /// The function.
    pub func: &'s mut Function,
    /// What the job keeps for this function from one step to the next.
    pub state: &'s mut State,
    /// The bodies of the functions that are not being worked on.
    pub others: &'s Bodies,
    /// What a function pass would be given.
    pub cx: &'s PassContext<'a>,
}

/// What has come of one task.
pub(super) struct Outcome<State> {
    pub task: Task,
    /// After an error the function takes no more steps.
    pub result: Result<State, PassError>,
    /// These are kept by function, so that their order does not depend on the batches.
    pub remarks: Vec<Remark>,
}

impl<State: Default> Outcome<State> {
    fn new(task: Task) -> Self {
        Self {
            task,
            result: Ok(State::default()),
            remarks: Vec::new(),
        }
    }
}

pub(super) struct FinishedBatch<State> {
    pub outcomes: Vec<Outcome<State>>,
    /// The statistics and times of all its functions.
    pub log: Log,
}

/// Cuts `tasks` into runs, each of which ends once it has `size` instructions.
pub(super) fn batches(tasks: Vec<Task>, size: usize) -> impl Iterator<Item = Vec<Task>> {
    /// What is kept for a function while it is under way takes as much room as this many instructions.
    const OVERHEAD: usize = 16;
    let mut tasks = tasks.into_iter();
    std::iter::from_fn(move || {
        let mut batch = Vec::new();
        let mut insts = 0;
        for task in tasks.by_ref() {
            insts += task.func.inst_count() + OVERHEAD;
            batch.push(task);
            if insts >= size {
                break;
            }
        }
        (!batch.is_empty()).then_some(batch)
    })
}

/// What a thread needs to work on batches.
pub(super) struct Worker<'a> {
    pub session: &'a Session<'a>,
    /// The module pass that has asked for the work, if any has.
    pub pass: &'static str,
    pub module: &'a Module,
    pub steps: usize,
}

impl Worker<'_> {
    pub fn run<State: Default>(
        &self,
        mut tasks: Vec<Task>,
        job: &impl Fn(Step<'_, '_, State>) -> Result<(), PassError>,
    ) -> FinishedBatch<State> {
        let recorder = Recorder::new(self.session, self.pass);
        let contexts: Vec<PassContext<'_>> = tasks.iter_mut().map(|task| self.start(task, &recorder)).collect();
        let mut all: Vec<Outcome<State>> = tasks.into_iter().map(Outcome::new).collect();
        for index in 0..self.steps {
            for (Outcome { task, result, remarks }, cx) in all.iter_mut().zip(&contexts) {
                let Ok(state) = result else { continue };
                let others = &self.module.bodies;
                let stepped = cx.catching_panics(&mut task.func, |func| {
                    job(Step {
                        index,
                        func,
                        state,
                        others,
                        cx,
                    })
                });
                recorder.move_remarks(remarks);
                if let Err(error) = stepped {
                    *result = Err(error);
                }
            }
        }
        for (outcome, cx) in all.iter_mut().zip(&contexts) {
            self.finish(&mut outcome.task, cx);
        }
        drop(contexts);
        FinishedBatch {
            outcomes: all,
            log: recorder.into_log(),
        }
    }

    fn start<'r>(&'r self, task: &mut Task, recorder: &'r Recorder<'r>) -> PassContext<'r> {
        if !task.knowledge.marks_hold {
            task.func.mark_all_changed();
        }
        PassContext::new(&self.module.ctx, recorder, &mut task.knowledge)
    }

    fn finish(&self, task: &mut Task, cx: &PassContext<'_>) {
        task.func.drop_retired_scopes(cx.ctx);
        if let Some(progress) = self.session.driver.progress {
            progress(task.func.name(cx.ctx));
        }
        cx.hand_back(&task.func, &mut task.knowledge);
    }
}
