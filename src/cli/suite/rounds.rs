//! The `--count` rounds of `suite run`, and how a time-out or a signal ends one.

use super::component::Component;
use super::console::{Console, Outcome};
use super::manager::Manager;
use crate::output::READER_GRACE;
use fidl_fuchsia_test as ftest;
use fuchsia_async::TimeoutExt;
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{self, Either};
use std::cell::RefCell;
use std::time::{Duration, Instant};
use thrift_cross_linux::Interrupts;

/// What a reader still has for the summary, after the cases' output has used up its time.
const SUMMARY_GRACE: Duration = Duration::from_secs(1);

pub(super) struct Rounds<'a> {
    pub count: u32,
    /// For each round.
    pub limit: Option<Duration>,
    pub options: ftest::RunOptions,
    pub component: &'a Component,
    pub console: &'a RefCell<Console>,
    pub names: &'a [String],
}

impl Rounds<'_> {
    /// Gives the worst outcome of the `--count` rounds. `deadline` becomes the time at which the
    /// reader of standard output is to be given up on.
    pub(super) async fn run(
        &self,
        interrupts: &mut Interrupts,
        deadline: &mut Option<Instant>,
    ) -> anyhow::Result<Outcome> {
        let rounds = self.count;
        let mut worst = Outcome::Passed;
        for round in 1..=rounds {
            self.console.borrow_mut().suite_started();
            *deadline = self.limit.map(|limit| Instant::now() + limit + READER_GRACE);
            let (cancel, cancelled) = oneshot::channel::<()>();
            let timed_out = || Outcome::TimedOut;
            let stop = cancelled.map(|_| Outcome::Cancelled);
            let stop = stop.on_timeout(self.limit.unwrap_or(Duration::MAX), timed_out);
            let supervised =
                interrupts.supervise(self.round(stop, deadline), || drop(cancel)).await;
            let outcome = match supervised.output.transpose()? {
                Some(Outcome::Passed)
                    if supervised.signal.is_none() && self.component.link.has_tested_nothing() =>
                {
                    self.console
                        .borrow_mut()
                        .line("\nNothing was tested: every selected case was skipped.");
                    Outcome::Failed
                }
                Some(outcome) if supervised.signal.is_none() => outcome,
                _ => Outcome::Cancelled,
            };
            self.console.borrow_mut().count_shoulds(self.component.link.broken_shoulds());
            self.console
                .borrow_mut()
                .suite_stopped(outcome, (rounds > 1).then_some((round, rounds)));
            worst = worst.max(outcome);
            if outcome > Outcome::Failed {
                break;
            }
        }
        if worst <= Outcome::Failed {
            self.component.link.mark_done();
        }
        if rounds > 1 {
            self.console.borrow_mut().rounds_ended();
        }
        Ok(worst)
    }

    async fn round(
        &self,
        stop: impl Future<Output = Outcome>,
        deadline: &mut Option<Instant>,
    ) -> anyhow::Result<Outcome> {
        let manager = Manager::new(
            &self.component.suite,
            &self.component.link,
            self.options.clone(),
            self.console,
        );
        let first = future::select(Box::pin(stop), Box::pin(manager.run(self.names))).await;
        let (outcome, cases) = match first {
            Either::Left(stopped) => stopped,
            Either::Right((outcome, _)) => return Ok(outcome?),
        };
        manager.stop(outcome);
        if outcome == Outcome::Cancelled {
            self.component.interrupt().await;
        } else {
            manager.close_listener();
        }
        // The open cases' last output is still to come.
        let end = *deadline.insert(Instant::now() + READER_GRACE);
        cases.map(drop).on_timeout(end, || ()).await;
        *deadline = Some(end.max(Instant::now() + SUMMARY_GRACE));
        Ok(outcome)
    }
}
