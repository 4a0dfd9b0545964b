//! Further starts of a client, which show whether its ending means anything.

use crate::attempt::{self, Request, ServerAt};
use crate::event::Event;
use crate::outcome::Reason;
use crate::pair::Pair;
use crate::plan::Job;
use crate::run::Run;
use crate::verdict::{Fault, Verdict};
use futures::FutureExt;
use futures::lock::Mutex;
use futures_lite::StreamExt;
use futures_lite::future::{or, pending};
use std::cell::RefCell;
use std::rc::Rc;
use thrift_cross_matrix::Role::{Client, Server};
use thrift_cross_matrix::{Address, Case, SocketKind};

/// More than any of Apache's clients has. It keeps a generated matrix from starting each twice.
const MOST_VALUES: usize = 32;

/// Whether a client fails with no working server. Locked while that is being found out.
pub(crate) type CanFail = Rc<Mutex<Option<bool>>>;

/// How the client fails at `address`. `None` if it passes.
async fn failure_at(
    run: &Run<'_>,
    job: &Job<'_>,
    address: &Address,
) -> Result<Option<Fault>, Fault> {
    let mut pair = Pair::new(run, job, [address; 2]);
    pair.is_recorded = false;
    match pair.run_client().await {
        Ok(()) => Ok(None),
        Err(fault @ Fault::ClientFailed(_)) => Ok(Some(fault)),
        Err(fault @ Fault::ClientTimedOut { .. }) if !pair.crowded => Ok(Some(fault)),
        Err(fault) => Err(fault),
    }
}

/// The answers that bear on a case: for its client, and for each flag that it gives that client.
fn answers(run: &Run<'_>, job: &Job<'_>) -> Vec<CanFail> {
    let key = (job.case.side(Client) as *const _, run.options.client_args.clone());
    let mut checked = run.checked_clients.borrow_mut();
    let by_value = checked.entry(key).or_default();
    let values = [""].into_iter().chain(job.case.client_values());
    // By position, so that every case locks them in one order.
    let answer = |(position, value): (usize, &str)| {
        let value = (position, value.to_owned());
        let is_tracked = by_value.len() <= MOST_VALUES || by_value.contains_key(&value);
        is_tracked.then(|| by_value.entry(value).or_default().clone())
    };
    values.enumerate().filter_map(answer).collect()
}

/// Starts a client that has passed against a listener that hangs up, unless it has failed there with
/// each of these values: one may exit 0 for a protocol that it lacks. Gives the words for that start.
pub(crate) async fn can_fail(run: &Run<'_>, job: &Job<'_>) -> Result<Option<String>, Fault> {
    if job.case.is_debugged()
        || job.case.side(Client).is_feature()
        || job.case.side(Client).is_peer()
        || run.options.records_traffic
    {
        return Ok(None);
    }
    let answers = answers(run, job);
    let (mut unknown, mut is_in_doubt) = (Vec::new(), false);
    for answer in &answers {
        let can_fail = answer.lock().await;
        is_in_doubt |= *can_fail == Some(false);
        unknown.extend(can_fail.is_none().then_some(can_fail));
    }
    if unknown.is_empty() && !is_in_doubt {
        return Ok(None);
    }
    let lease = job.launcher(Client).reserve(job.case.socket_kind()).await;
    let lease = lease.map_err(Fault::set_up)?;
    let clients = lease.listen().await.map_err(Fault::set_up)?;
    let hang_up = clients.take_while(Result::is_ok).for_each(drop).then(|()| pending());
    let failure = or(failure_at(run, job, lease.address()), hang_up).await?;
    unknown.iter_mut().for_each(|can_fail| **can_fail = Some(failure.is_some()));
    let fault = failure.ok_or(Fault::ClientCannotFail)?;
    Ok(Some(format!(
        "To see that it can fail, it was also started against a listener that hangs up ({fault})."
    )))
}

/// For a server that listens on its port too: whether the client passes when given another port.
pub(crate) async fn uses_unix_socket(
    run: &Run<'_>,
    job: &Job<'_>,
    path: &str,
) -> Result<bool, Fault> {
    let lease = job.launcher(Client).reserve(SocketKind::Tcp).await.map_err(Fault::set_up)?;
    let address = Address { port: lease.address().port, path: path.into() };
    Ok(failure_at(run, job, &address).await?.is_none())
}

/// A client that fails on a wrong reply has noticed it only if it passes this case.
pub(crate) async fn on_right_replies(run: &Run<'_>, job: &Job<'_>, case: &Case) -> Verdict {
    let lease = match job.launcher(Server).reserve(case.socket_kind()).await {
        Ok(lease) => lease,
        Err(cause) => return Fault::set_up(cause).into(),
    };
    let mut unheard = |_: Event<'_>| {};
    let quiet =
        Run { sink: RefCell::new(&mut unheard), read_buffer: run.read_buffer.clone(), ..*run };
    let request = Request { number: 1, reason: Reason::First, keep_server: false };
    let mut server = ServerAt { running: None, lease };
    Box::pin(attempt::run(&quiet, &job.for_case(case), &mut server, request)).await.0.verdict
}
