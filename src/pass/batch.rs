//! Work on a few functions at a time, one step after another.
//!
//! The code of the passes is larger than the processor's inner caches, and most functions are small. So one function at
//! a time would find each pass cold, and the whole module at a time would find each function cold.

use super::context::Knowledge;
use super::recorder::{Recorder, Session};
use super::report::Log;
use super::{PassContext, PassError};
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

struct Running<'a, State> {
    task: Task,
    cx: PassContext<'a>,
    /// After an error the function takes no more steps.
    result: Result<State, PassError>,
}

pub(super) struct Finished<State> {
    pub task: Task,
    pub result: Result<State, PassError>,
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

impl<'a> Worker<'a> {
    pub fn run<State: Default>(
        &self,
        batch: Vec<Task>,
        job: &impl Fn(Step<'_, '_, State>) -> Result<(), PassError>,
    ) -> Vec<Finished<State>> {
        let mut all: Vec<Running<'_, State>> = batch.into_iter().map(|task| self.start(task)).collect();
        for index in 0..self.steps {
            for Running { task, cx, result } in &mut all {
                let Ok(state) = result else { continue };
                let others = &self.module.bodies;
                let outcome = cx.catching_panics(&mut task.func, |func| {
                    job(Step {
                        index,
                        func,
                        state,
                        others,
                        cx,
                    })
                });
                if let Err(error) = outcome {
                    *result = Err(error);
                }
            }
        }
        all.into_iter().map(|running| self.finish(running)).collect()
    }

    fn start<State: Default>(&self, mut task: Task) -> Running<'a, State> {
        let knowledge = std::mem::take(&mut *task.knowledge);
        if !knowledge.marks_hold {
            task.func.mark_all_changed();
        }
        Running {
            cx: PassContext::new(&self.module.ctx, Recorder::new(self.session, self.pass), knowledge),
            task,
            result: Ok(State::default()),
        }
    }

    fn finish<State>(&self, Running { mut task, cx, result }: Running<'_, State>) -> Finished<State> {
        task.func.drop_retired_scopes(cx.ctx);
        if let Some(progress) = self.session.driver.progress {
            progress(task.func.name(cx.ctx));
        }
        let (knowledge, log) = cx.finish(&task.func);
        *task.knowledge = knowledge;
        Finished { task, result, log }
    }
}
