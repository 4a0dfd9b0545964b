//! Further starts of a client that has passed, which show whether its pass means anything.

use crate::pair::Pair;
use crate::plan::Job;
use crate::run::Run;
use crate::verdict::Fault;
use futures::FutureExt;
use futures_lite::StreamExt;
use futures_lite::future::{or, pending};
use thrift_cross_matrix::{Address, Role::Client, SocketKind};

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

/// The first case that a client passes starts it against a listener that hangs up, and gets the
/// words for that. Its other cases wait for the answer.
pub(crate) async fn can_fail(run: &Run<'_>, job: &Job<'_>) -> Result<Option<String>, Fault> {
    let side = job.case.side(Client);
    if side.may_pass_unanswered() || run.options.records_traffic {
        return Ok(None);
    }
    let key = (side as *const _, run.options.client_args.clone());
    let answer = run.checked_clients.borrow_mut().entry(key).or_default().clone();
    let (mut can_fail, mut words) = (answer.lock().await, None);
    if can_fail.is_none() {
        let lease = job.launcher(Client).reserve(job.case.socket_kind()).await;
        let lease = lease.map_err(Fault::set_up)?;
        let clients = lease.listen().await.map_err(Fault::set_up)?;
        let hang_up = clients.take_while(Result::is_ok).for_each(drop).then(|()| pending());
        let failure = or(failure_at(run, job, lease.address()), hang_up).await?;
        *can_fail = Some(failure.is_some());
        words = failure.map(|fault| {
            format!("To see that it can fail, it was also started against a listener that hangs up ({fault}).")
        });
    }
    if *can_fail == Some(true) { Ok(words) } else { Err(Fault::ClientCannotFail) }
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
