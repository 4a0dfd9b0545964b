//! Which checks run over TLS as well as without it.

use crate::Check;

/// TLS changes how bytes arrive and how a connection ends, and no value.
const WHERE_IT_MATTERS: &[&str] = &[
    "large-strings",
    "back-to-back",
    "pipelining",
    "split-bytes",
    "http-body-until-close",
    "client-closes",
    "client-half-closes",
    "client-resets",
    "server-closes",
    "cut-reply",
    "server-resets",
];

/// These can block the checks above, and so need cases of their own in which to fail.
const MORE_BASIC: &[&str] = &[
    Check::USUAL_REPLIES,
    "void",
    "successive-calls",
    "http-keep-alive",
    "one-field",
    "bools",
    "integers",
    "doubles",
    "ascii",
    "unicode",
    "binary",
    "containers",
    "structs",
    "oneway",
    "http-connection-close",
];

impl Check {
    pub(crate) fn runs_over_tls(&self) -> bool {
        WHERE_IT_MATTERS.contains(&self.name) || MORE_BASIC.contains(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use thrift_cross_wire::Stack;

    #[test]
    fn what_can_block_a_check_over_tls_runs_over_tls() {
        for name in WHERE_IT_MATTERS.iter().chain(MORE_BASIC) {
            let check = Check::named(name).unwrap();
            let mut blockers = check.needed_of_client();
            for transport in check.transports {
                let stack = Stack::named(check.protocols[0], transport).unwrap();
                let usual_forms = check.usual_forms(&check.server_steps(), stack);
                blockers.extend(usual_forms.into_iter().flatten().map(|(owner, _)| owner));
                blockers.extend(check.needed_of_server(stack));
            }
            for blocker in blockers {
                assert!(blocker.runs_over_tls(), "{} can block {name}", blocker.name);
            }
        }
    }
}
