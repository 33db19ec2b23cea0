//! Loads a folder's project on a worker, so that the server goes on answering while a build tool runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::contained;
use super::folder::Workers;
use super::session::Event;
use crate::engine::{LoadedProject, Workspace};

/// The flag cancels a load, and tells its result from that of any other.
pub type Ticket = Arc<AtomicBool>;

pub enum Loaded {
    /// With the error for which its `clinit.toml` was left out, if it was.
    Workspace(Box<Workspace>, Option<project::Error>),
    /// For the workspace that the folder has already.
    Project(LoadedProject),
}

/// A load that is under way. Dropping it cancels it, and ends the build tool.
pub struct Loading {
    ticket: Ticket,
    pub may_run_build: bool,
}

impl Loading {
    /// This never runs the build, so that there are answers while a second load waits for that.
    pub fn of_workspace(options: &project::Options, workers: &Workers) -> Loading {
        let options = project::Options { run_build: false, ..options.clone() };
        Loading::start(options, workers, |options| match Workspace::open(options.clone()) {
            Err(error) if error.setting.is_some() => {
                let workspace = Workspace::open(project::Options { ignores_settings: true, ..options })?;
                Ok(Loaded::Workspace(Box::new(workspace), Some(error)))
            }
            opened => Ok(Loaded::Workspace(Box::new(opened?), None)),
        })
    }

    pub fn of_project(options: &project::Options, workers: &Workers) -> Loading {
        Loading::start(options.clone(), workers, |options| LoadedProject::load(&options).map(Loaded::Project))
    }

    pub fn has(&self, ticket: &Ticket) -> bool {
        Arc::ptr_eq(&self.ticket, ticket)
    }

    fn start(
        mut options: project::Options,
        workers: &Workers,
        load: fn(project::Options) -> Result<Loaded, project::Error>,
    ) -> Loading {
        let ticket = Ticket::default();
        let loading = Loading { ticket: ticket.clone(), may_run_build: options.run_build };
        options.cancel = ticket.clone();
        let events = workers.events.clone();
        workers.runtime.spawn_blocking(move || {
            if !ticket.load(Ordering::Relaxed) {
                let result = contained(|| load(options)).map_err(project::Error::new).flatten();
                _ = events.send(Event::Loaded(ticket, result));
            }
        });
        loading
    }
}

impl Drop for Loading {
    fn drop(&mut self) {
        self.ticket.store(true, Ordering::Relaxed);
    }
}
