//! The link through a forwarder that, like `ffx forward`, passes on no end of file.

use super::listening::{Listening, packaged};
use super::{both_ways, only};
use crate::support::{eventually, signal, target};
use serde_json::json;
use std::net::{TcpListener, TcpStream};
use std::{io, thread};

/// Gives the `--agent` that leads to `agent` with this token. Both sockets of a connection stay
/// open until both directions have ended.
fn forward(agent: &Listening, token: &str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let argument = format!("--agent={}/{token}", listener.local_addr().unwrap());
    let address = agent.address.clone();
    thread::spawn(move || {
        for device in listener.incoming() {
            let device = device.unwrap();
            let host = TcpStream::connect(&address).unwrap();
            thread::scope(|scope| {
                scope.spawn(|| io::copy(&mut &device, &mut &host));
                scope.spawn(|| io::copy(&mut &host, &mut &device));
            });
        }
    });
    argument
}

#[test]
fn pairs_pass_through_it() {
    packaged(|places, agent| {
        places.expect_packaged(&places.run_packaged(&[&forward(agent, &agent.token)]), "");
    });
}

#[test]
fn a_token_that_is_stale_or_cut_short_is_named_without_waiting_for_a_greeting() {
    packaged(|places, agent| {
        let ran = places.run_packaged(&[&forward(agent, &"0".repeat(32))]);
        places.expect_packaged(&ran, "the token is that of its latest start");
        let ran = places.run_packaged(&[&forward(agent, &agent.token[..20])]);
        places.expect_packaged(&ran, "--agent must be 127.0.0.1:PORT/TOKEN");
    });
}

#[test]
fn the_cases_of_an_agent_that_is_killed_behind_it_fail() {
    let host = only("client", target("b", "", "mark:up hang"));
    let device = only("server", target("a", "serve", ""));
    both_ways(&[device], std::slice::from_ref(&host), |places| {
        places.here.write("host.json", json!([host]).to_string());
        let agent = Listening::start(&places.there);
        let runner = places.packaged_command(&[&forward(&agent, &agent.token)]).spawn().unwrap();
        eventually("the client runs", || places.there.marks("up") == 1);
        signal(agent.process.id(), libc::SIGKILL);
        places.expect(&places.wait_for(runner), &[("a-b@host", "agent host was lost")]);
    });
}
