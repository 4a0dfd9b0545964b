//! Puts a server to one conformance check.
//!
//! The checks that it needs come first, and then its own calls in the usual form. What fails there
//! is a finding of an earlier check, and not of this one. They cannot wait until after a miss, which
//! may leave the server dead or stuck.

use super::caller::{Caller, Failure, Miss};
use super::link::Trouble;
use super::optional::lacking_method;
use crate::SETUP_FAILED;
use crate::connection::shown_bytes;
use crate::options::ClientOptions;
use crate::output::warn;
use thrift_cross_conformance::{Check, Expect, Step};
use thrift_cross_vocabulary::{Finding, FindingKind, Level};
use thrift_cross_wire::Encoding;
use thrift_cross_wire::service::Reply;

/// With this many behind it a check is given up as blocked, so that the client ends in time.
const MOST_SILENCES: usize = 3;

/// Length Required and Expectation Failed, with which a server may decline what HTTP/1.1 added.
const DECLINING_STATUSES: [u64; 2] = [411, 417];

/// Prints one finding, and gives the exit status.
pub fn run(check: &Check, mut caller: Caller<'_>, options: &ClientOptions) -> u8 {
    caller.awaits_late_replies = true;
    let mut checker = Checker { caller, options };
    let (finding, status) = match checker.judge(check) {
        Outcome::Held => (Finding::new(FindingKind::Tested, check.name), 0),
        Outcome::NotTested(why) => (Finding::new(FindingKind::NotTested, why), 0),
        _ if checker.is_turned_away_over_tls() => {
            let why = "every TLS connection ended before a reply, as when a certificate is refused";
            (Finding::new(FindingKind::NotTested, why), 0)
        }
        Outcome::BlockedBy(Blocker { check, is_advisory: true }) => {
            let why = format!("it needs the part of `{}` that is a should", check.name);
            (Finding::new(FindingKind::NotTested, why), 0)
        }
        Outcome::BlockedBy(other) => (Finding::new(FindingKind::Blocked, other.check.name), 0),
        Outcome::Broken(breach)
            if checker.caller.has_connected
                && (check.level == Level::Should || breach.is_advisory) =>
        {
            (Finding { kind: FindingKind::Should, ..breach.finding }, 0)
        }
        Outcome::Broken(breach) => (breach.finding, breach.status),
    };
    let is_about_silence = finding.kind == FindingKind::NoAnswer;
    warn(finding);
    // The runner has to know of a silence, since a crowded machine may have caused it.
    if checker.caller.silences > 0 && !is_about_silence {
        warn(Finding::new(FindingKind::NoAnswer, "to a call on the way there"));
    }
    status
}

enum Outcome {
    Held,
    NotTested(String),
    BlockedBy(Blocker),
    Broken(Box<Breach>),
}

/// An earlier check that the server breaks.
#[derive(Clone, Copy)]
struct Blocker {
    check: &'static Check,
    /// It breaks only the advisory part of that check.
    is_advisory: bool,
}

/// The first step of a check that did not go as it must.
struct Breach {
    step: Step,
    finding: Finding,
    status: u8,
    is_advisory: bool,
}

struct Checker<'a> {
    caller: Caller<'a>,
    options: &'a ClientOptions,
}

impl Checker<'_> {
    fn judge(&mut self, check: &Check) -> Outcome {
        let stack = self.options.common.stack();
        let steps = check.server_steps();
        if let Some(skipped) = self.left_out(&steps) {
            return skipped;
        }
        let needs = check.needed_of_server(stack);
        let is_advice = check.level == Level::Should
            || (self.is_json() && steps.iter().all(|step| step.is_advisory_in_json));
        let broken_need = self.first_broken(needs.iter().copied(), is_advice);
        if let Some(foundation) = broken_need.filter(|need| need.check.is_foundation()) {
            return Outcome::BlockedBy(foundation);
        }
        if check.is_only_for_http_1_1 && self.caller.server_speaks_http_1_0 {
            return Outcome::NotTested("the server speaks HTTP/1.0".into());
        }

        // A call in the usual form may fail for a still earlier check, which is the one to name.
        let usual_forms = check.usual_forms(&steps, stack);
        let mut owners: Vec<_> = usual_forms.iter().flatten().map(|(owner, _)| *owner).collect();
        owners.dedup_by_key(|owner| owner.name);
        let of_owners: Vec<_> = owners.iter().flat_map(|it| it.needed_of_server(stack)).collect();
        let is_among = |checks: &[&Check], it: &Check| checks.iter().any(|one| one.name == it.name);
        let further = Check::all().filter(|it| is_among(&of_owners, it) && !is_among(&needs, it));
        let mut blocker = broken_need.or_else(|| self.first_broken(further, false));

        let mut usable = Vec::new();
        let mut tried: Vec<(&Step, Option<Blocker>)> = Vec::new();
        for (step, usual) in steps.iter().zip(&usual_forms) {
            let broken_owner = usual.as_ref().and_then(|(owner, usual)| {
                let earlier = tried.iter().find(|(tried, _)| tried.has_call_of(usual));
                let result = earlier.map_or_else(|| self.try_usual_form(owner, usual), |it| it.1);
                tried.push((usual, result));
                result
            });
            match broken_owner {
                Some(owner) => blocker = blocker.or(Some(owner)),
                None => usable.push(step.clone()),
            }
        }
        let Some(blocker) = blocker else { return self.take_steps(check, &steps) };

        let is_testable = usable.len() == steps.len()
            || (steps.iter().all(Step::stands_alone)
                && usable.iter().any(|step| self.caller.changes_bytes(step, check.vary)));
        if !is_testable || self.caller.silences >= MOST_SILENCES {
            return Outcome::BlockedBy(blocker);
        }
        match self.take_steps(check, &usable) {
            Outcome::Broken(breach)
                if broken_need.is_some() || !self.still_passes(check, &breach) =>
            {
                Outcome::BlockedBy(blocker)
            }
            outcome => outcome,
        }
    }

    /// Whether the breach's call passes in the usual form even now. The earlier fault may have left
    /// the server unable to answer anything.
    fn still_passes(&mut self, check: &Check, breach: &Breach) -> bool {
        let steps = std::slice::from_ref(&breach.step);
        match check.usual_forms(steps, self.options.common.stack()).pop().flatten() {
            Some((owner, usual)) => self.try_usual_form(owner, &usual).is_none(),
            None => false,
        }
    }

    /// Takes a step of `owner` on a new connection. `None` if it goes as it must.
    fn try_usual_form(&mut self, owner: &'static Check, usual: &Step) -> Option<Blocker> {
        self.caller.hang_up();
        if self.caller.silences >= MOST_SILENCES {
            return Some(Blocker { check: owner, is_advisory: false });
        }
        let failure = self.caller.call(std::slice::from_ref(usual), |_| {}).err()?;
        let is_advisory = matches!(failure, Failure::Miss(miss) if self.is_advisory(&miss));
        Some(Blocker { check: owner, is_advisory })
    }

    /// The advisory part of a check can block only what `is_advice` itself.
    fn first_broken(
        &mut self,
        mut checks: impl Iterator<Item = &'static Check>,
        is_advice: bool,
    ) -> Option<Blocker> {
        checks.find_map(|check| {
            let steps = check.server_steps();
            if self.left_out(&steps).is_some() {
                return None;
            }
            let Outcome::Broken(breach) = self.take_steps(check, &steps) else { return None };
            let blocks = !breach.is_advisory || (is_advice && !check.is_foundation());
            blocks.then_some(Blocker { check, is_advisory: breach.is_advisory })
        })
    }

    /// That breaks no rule of Thrift, and a server may do it after the handshake too.
    fn is_turned_away_over_tls(&self) -> bool {
        let Caller { has_read_reply, has_met_other_trouble, .. } = self.caller;
        self.options.common.tls.ssl && !has_read_reply && !has_met_other_trouble
    }

    fn is_json(&self) -> bool {
        self.options.common.stack().encoding == Encoding::Json
    }

    fn is_advisory(&self, miss: &Miss) -> bool {
        // JSON leaves the precision of a double open, but not whether it is answered.
        let is_wrong_value = matches!(miss.reply, Some(Reply::Result(_)));
        // HTTP/1.0 only advises which status a bad request gets.
        let is_about_status = matches!(miss.step.expect, Expect::Status(_));
        (miss.step.is_advisory && !matches!(miss.trouble, Trouble::ReplyToOneway(_)))
            || (miss.step.is_advisory_in_json && self.is_json() && is_wrong_value)
            || (is_about_status && self.caller.server_speaks_http_1_0)
    }

    /// Why the miss shows only that the check cannot be made here.
    fn excuse(&mut self, check: &Check, miss: &Miss) -> Option<String> {
        match (&miss.trouble, miss.http_status) {
            (Trouble::CannotReset(_), _) => Some(miss.trouble.to_string()),
            (_, Some(status))
                if check.is_only_for_http_1_1 && DECLINING_STATUSES.contains(&status) =>
            {
                Some(format!("the server declines with the status {status}, as it may"))
            }
            _ => lacking_method(&mut self.caller, miss),
        }
    }

    /// A check's other steps only lead up to the one that `--skip` names, or follow it.
    fn left_out(&self, steps: &[Step]) -> Option<Outcome> {
        let is_left_out = steps.iter().any(|step| step.is_among(&self.options.skip));
        is_left_out.then(|| Outcome::NotTested("--skip leaves out one of its calls".into()))
    }

    /// Takes the steps on a new connection, as far as the first miss.
    fn take_steps(&mut self, check: &Check, steps: &[Step]) -> Outcome {
        self.caller.hang_up();
        // A call that comes after an odd one mostly fails because of that one.
        let mut odd_call: Option<Vec<u8>> = None;
        let mut left = None;
        for together in steps.split_inclusive(|step| !step.is_joined_to_next) {
            let step = &together[0];
            let mut breach = match self.caller.call(together, check.vary) {
                Ok(bytes) => {
                    let is_odd = step.expect != Expect::Answer || step.call.method.is_oneway;
                    odd_call = is_odd.then_some(bytes);
                    left = step.leaving.or(left);
                    continue;
                }
                Err(Failure::Miss(miss)) => match self.excuse(check, &miss) {
                    Some(words) => return Outcome::NotTested(words),
                    None => {
                        let status = miss.step.call.method.group.bit();
                        let is_advisory = self.is_advisory(&miss);
                        Breach { step: miss.step, finding: miss.finding, status, is_advisory }
                    }
                },
                Err(Failure::NoConnection(cause)) => {
                    let subject = format_args!("connecting to {}", self.options.common.address());
                    let failed = Finding::new(FindingKind::Failed, subject);
                    let finding = Finding { fault: cause.to_string(), ..failed };
                    let is_advisory = step.is_advisory;
                    Breach { step: step.clone(), finding, status: SETUP_FAILED, is_advisory }
                }
            };
            if let Some(leaving) = left {
                breach.finding.subject += &format!(", after {leaving}");
            } else if let Some(bytes) = odd_call {
                let Finding { subject, bytes: shown, .. } = &mut breach.finding;
                *subject += ", after the call that is tested";
                let joint = if shown.is_empty() { "" } else { ", and then " };
                *shown = format!("{}{joint}{shown}", shown_bytes(&bytes));
            }
            return Outcome::Broken(breach.into());
        }
        Outcome::Held
    }
}
