//! Puts raw messages through the bindings' public interface, in both directions.

use fidl::endpoints::{
    ClientEnd, ControlHandle, ProtocolMarker, RequestStream, ServerEnd, create_endpoints,
};
use futures::{FutureExt, TryStream, TryStreamExt};
use serde_json::{Value, json};
use thrift_cross_fidl_fuchsia_test as ftest;
use zx::{AsHandleRef, NullableHandle};

/// Makes handles, and keeps their peers to tell them apart and to see them close.
#[derive(Default)]
pub struct Handles(Vec<zx::Socket>);

impl Handles {
    pub fn make(&mut self, kind: &str) -> NullableHandle {
        let (kept, given): (NullableHandle, NullableHandle) = if kind == "socket" {
            let (kept, given) = zx::Socket::create_stream();
            (kept.into(), given.into())
        } else {
            let (kept, given) = zx::Channel::create();
            (kept.into(), given.into())
        };
        self.0.push(kept.into());
        given
    }

    /// "#N" for the handle that was made Nth.
    pub fn identify(&self, handle: &impl AsHandleRef) -> Value {
        zx::Socket::from(zx::linux::share(handle)).write(b"?").unwrap();
        json!(format!("#{}", self.0.iter().position(|kept| kept.read(&mut [0]).is_ok()).unwrap()))
    }

    pub fn all_closed(&self) -> bool {
        self.0.iter().all(zx::linux::is_peer_closed)
    }
}

pub fn header(txid: u32, ordinal: u64) -> Vec<u8> {
    [&txid.to_le_bytes()[..], &[2, 0, 0, 1], &ordinal.to_le_bytes()].concat()
}

pub const GET_NEXT: u64 = 0x2939_e92d_d70f_20ae;

pub fn read(channel: &zx::Channel) -> (Vec<u8>, Vec<NullableHandle>) {
    let mut bytes = Vec::new();
    let mut handles = Vec::new();
    channel.read_split(&mut bytes, &mut handles).unwrap();
    (bytes, handles)
}

type Request<M> = <<M as ProtocolMarker>::RequestStream as TryStream>::Ok;

fn receive<M: ProtocolMarker>(
    bytes: &[u8],
    handles: &mut [NullableHandle],
) -> fidl::Result<Request<M>> {
    let (client, server) = create_endpoints::<M>();
    client.into_channel().write(bytes, handles).unwrap();
    let request = server.into_stream().try_next().now_or_never().unwrap();
    request?.ok_or(fidl::Error::InvalidHeader)
}

/// A table, without its absent members.
fn table(mut members: Value) -> Value {
    members.as_object_mut().unwrap().retain(|_, member| !member.is_null());
    members
}

fn invocation(invocation: &ftest::Invocation) -> Value {
    table(json!({"name": invocation.name, "tag": invocation.tag}))
}

/// Decodes `bytes` as the receiver of `message` would.
pub fn decode(
    message: &str,
    bytes: &[u8],
    mut sent: Vec<NullableHandle>,
    handles: &Handles,
) -> fidl::Result<Value> {
    Ok(match message.split_once('.').unwrap_or_default() {
        ("Suite", _) => match receive::<ftest::SuiteMarker>(bytes, &mut sent)? {
            ftest::SuiteRequest::GetTests { iterator, .. } => {
                json!({"iterator": handles.identify(&iterator)})
            }
            ftest::SuiteRequest::Run { tests, options, listener, .. } => json!({
                "tests": tests.iter().map(invocation).collect::<Value>(),
                "options": table(json!({
                    "include_disabled_tests": options.include_disabled_tests,
                    "parallel": options.parallel,
                    "arguments": options.arguments,
                })),
                "listener": handles.identify(&listener),
            }),
        },
        ("RunListener", _) => match receive::<ftest::RunListenerMarker>(bytes, &mut sent)? {
            ftest::RunListenerRequest::OnTestCaseStarted {
                invocation: started,
                std_handles,
                listener,
                ..
            } => json!({
                "invocation": invocation(&started),
                "std_handles": table(json!({
                    "out": std_handles.out.map(|socket| handles.identify(&socket)),
                    "err": std_handles.err.map(|socket| handles.identify(&socket)),
                })),
                "listener": handles.identify(&listener),
            }),
            ftest::RunListenerRequest::OnFinished { .. } => Value::Null,
        },
        ("CaseListener", _) => {
            let ftest::CaseListenerRequest::Finished { result, .. } =
                receive::<ftest::CaseListenerMarker>(bytes, &mut sent)?;
            let status = result.status.map(|status| format!("{status:?}").to_uppercase());
            json!({"result": table(json!({"status": status}))})
        }
        ("CaseIterator", "GetNext") => {
            receive::<ftest::CaseIteratorMarker>(bytes, &mut sent).map(|_| Value::Null)?
        }
        _ => decode_reply(bytes, sent)?,
    })
}

/// Answers a GetNext with `bytes`. A proxy picks its own transaction id, so that is replaced.
fn decode_reply(bytes: &[u8], mut sent: Vec<NullableHandle>) -> fidl::Result<Value> {
    let (client, server) = create_endpoints::<ftest::CaseIteratorMarker>();
    let reply = client.into_proxy().get_next();
    let server = server.into_channel();
    let mut bytes = bytes.to_vec();
    if let Some(txid) = bytes.first_chunk_mut::<4>().filter(|txid| **txid != [0; 4]) {
        txid.copy_from_slice(&read(&server).0[..4]);
    }
    server.write(&bytes, &mut sent).unwrap();
    drop(server);
    match reply.now_or_never().unwrap() {
        Err(fidl::Error::ClientChannelClosed {
            epitaph: fidl::Epitaph::Explicit(Err(status)),
            ..
        }) => Ok(json!({"status": status.into_raw()})),
        reply => {
            let case =
                |case: ftest::Case| table(json!({"name": case.name, "enabled": case.enabled}));
            Ok(json!({"cases": reply?.into_iter().map(case).collect::<Value>()}))
        }
    }
}

fn member<T: serde::de::DeserializeOwned>(table: &Value, name: &str) -> Option<T> {
    serde_json::from_value(table[name].clone()).unwrap()
}

fn list<T>(vector: &Value, each: impl Fn(&Value) -> T) -> Vec<T> {
    vector.as_array().unwrap().iter().map(each).collect()
}

fn to_invocation(value: &Value) -> ftest::Invocation {
    ftest::Invocation {
        name: member(value, "name"),
        tag: member(value, "tag"),
        ..Default::default()
    }
}

/// Sends `value` as `message`, and gives what arrives. Handles are made in the order of the table.
pub fn encode(
    message: &str,
    txid: u32,
    value: &Value,
    handles: &mut Handles,
) -> (Vec<u8>, Vec<NullableHandle>) {
    fn proxy<M: ProtocolMarker>(channel: zx::Channel) -> M::Proxy {
        ClientEnd::<M>::new(channel).into_proxy()
    }
    let (near, far) = zx::Channel::create();
    match message {
        "Suite.GetTests" => {
            proxy::<ftest::SuiteMarker>(near).get_tests(handles.make("channel").into())
        }
        "Suite.Run" => {
            let options = ftest::RunOptions {
                include_disabled_tests: member(&value["options"], "include_disabled_tests"),
                parallel: member(&value["options"], "parallel"),
                arguments: member(&value["options"], "arguments"),
                ..Default::default()
            };
            let tests = list(&value["tests"], to_invocation);
            let listener = handles.make("channel");
            proxy::<ftest::SuiteMarker>(near).run(&tests, &options, listener.into())
        }
        "RunListener.OnTestCaseStarted" => {
            let mut socket =
                |name| value["std_handles"].get(name).map(|_| handles.make("socket").into());
            let sockets =
                ftest::StdHandles { out: socket("out"), err: socket("err"), ..Default::default() };
            let started = to_invocation(&value["invocation"]);
            let listener = handles.make("channel");
            proxy::<ftest::RunListenerMarker>(near).on_test_case_started(
                &started,
                sockets,
                listener.into(),
            )
        }
        "RunListener.OnFinished" => proxy::<ftest::RunListenerMarker>(near).on_finished(),
        "CaseListener.Finished" => {
            let status = (1..=3)
                .filter_map(ftest::Status::from_primitive)
                .find(|status| value["result"]["status"] == format!("{status:?}").to_uppercase());
            let result = ftest::Result_ { status, ..Default::default() };
            proxy::<ftest::CaseListenerMarker>(near).finished(&result)
        }
        "CaseIterator.GetNext" => {
            drop(proxy::<ftest::CaseIteratorMarker>(near).get_next());
            Ok(())
        }
        "CaseIterator.GetNext.response" => {
            far.write(&header(txid, GET_NEXT), &mut []).unwrap();
            let mut requests = ServerEnd::<ftest::CaseIteratorMarker>::new(near).into_stream();
            let ftest::CaseIteratorRequest::GetNext { responder } =
                requests.try_next().now_or_never().unwrap().unwrap().unwrap();
            responder.send(&list(&value["cases"], |case| ftest::Case {
                name: member(case, "name"),
                enabled: member(case, "enabled"),
                ..Default::default()
            }))
        }
        _ => {
            let status = zx::Status::ok(member(value, "status").unwrap()).unwrap_err();
            let requests = ServerEnd::<ftest::SuiteMarker>::new(near).into_stream();
            requests.control_handle().shutdown_with_epitaph(status.into());
            Ok(())
        }
    }
    .unwrap();
    read(&far)
}
