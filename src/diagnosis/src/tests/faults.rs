//! The faults that are planted: who makes each, in which call, and how.

use super::planting::Pair;
use std::time::Duration;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_relay::Traffic;
use thrift_cross_wire::service::{Reply, xtruct};
use thrift_cross_wire::{Form, HttpForm, Kind, Stack, Transport, Type, Value};

pub struct Planted {
    pub name: &'static str,
    pub side: Role,
    pub method: &'static str,
    pub is_possible: fn(Stack) -> bool,
    pub plant: fn(&mut Pair),
}

fn fault(side: Role, name: &'static str, method: &'static str, plant: fn(&mut Pair)) -> Planted {
    Planted { name, side, method, is_possible: |_| true, plant }
}

impl Planted {
    fn only(self, is_possible: fn(Stack) -> bool) -> Self {
        Self { is_possible, ..self }
    }
}

fn http(stack: Stack) -> bool {
    stack.transport == Transport::Http
}

fn framed(stack: Stack) -> bool {
    stack.transport == Transport::Framed
}

fn drop_last(bytes: &mut Vec<u8>) {
    bytes.pop();
}

fn spoil_start(bytes: &mut Vec<u8>) {
    bytes.splice(..1, [0xfe]);
}

fn lengthen_frame(bytes: &mut Vec<u8>) {
    bytes.splice(2..3, [1]);
}

fn replace(bytes: &mut Vec<u8>, old: &str, new: &str) {
    let at = bytes.windows(old.len()).position(|it| it == old.as_bytes()).unwrap();
    bytes.splice(at..at + old.len(), new.bytes());
}

fn reply_changed(pair: &mut Pair, change: fn(&mut Vec<u8>)) {
    pair.send(Client);
    pair.send_changed(Server, change);
}

fn reply_raw(pair: &mut Pair, change: fn(&mut Vec<u8>)) {
    pair.send(Client);
    pair.send_raw(Server, change);
}

pub fn of_servers() -> Vec<Planted> {
    let fault = |name, method, plant| fault(Server, name, method, plant);
    vec![
        fault("zero for a number", "testI64", |it| it.answer(Value::I64(0))),
        fault("a narrower type", "testI64", |it| it.answer(Value::I32(1))),
        fault("a rounded double", "testDouble", |it| it.answer(Value::double(0.5))),
        fault("a cut string", "testString", |it| it.answer(Value::string("gr"))),
        fault("Latin-1", "testString", |it| it.answer(Value::String(b"gr\xfc\xdf"[..].into()))),
        fault("a wrong field", "testStruct", |it| it.answer(xtruct("one", 1, 0, -5))),
        fault("a reversed list", "testList", |it| {
            it.answer(Value::list(Type::I32, [3, 2, 1].map(Value::I32)))
        }),
        fault("a set for a list", "testList", |it| {
            it.answer(Value::set(Type::I32, [1, 2, 3].map(Value::I32)))
        }),
        fault("an empty map", "testMap", |it| it.answer(Value::map(Type::I32, Type::I32, []))),
        fault("no exception", "testException", |it| {
            it.reply.body = Value::record([]);
            it.both();
        }),
        fault("an internal error", "testMap", |it| {
            it.reply = Reply::exception(Reply::INTERNAL_ERROR, "no")
                .to_message("testMap", it.reply.head.sequence);
            it.both();
        }),
        fault("another sequence id", "testI64", |it| {
            it.reply.head.sequence += 1;
            it.both();
        }),
        fault("another name", "testI64", |it| {
            it.reply.head.name = "testI32".into();
            it.both();
        }),
        fault("a call for a reply", "testString", |it| {
            it.reply.head.kind = Kind::Call;
            it.both();
        }),
        fault("two replies", "testString", |it| {
            it.both();
            it.send(Server);
        }),
        fault("stray bytes after a reply", "testI64", |it| {
            reply_raw(it, |bytes| bytes.extend([0xfe; 8]))
        }),
        fault("a wrong first byte", "testI32", |it| reply_changed(it, spoil_start)),
        fault("no end to the message", "testStruct", |it| {
            reply_changed(it, drop_last);
            it.time_out();
        }),
        fault("half a reply, then a close", "testList", |it| {
            reply_raw(it, |bytes| bytes.truncate(bytes.len() / 3));
            it.add(Server, Traffic::Finished);
        }),
        fault("silence", "testDouble", |it| {
            it.send(Client);
            it.time_out();
        }),
        fault("silence, until the client gives up", "testDouble", |it| {
            it.send(Client);
            it.wait(Duration::from_secs(2));
        }),
        fault("a close for a reply", "testMap", |it| {
            it.send(Client);
            it.add(Server, Traffic::Finished);
        }),
        fault("a crash", "testStruct", |it| {
            it.send(Client);
            it.crash(Server);
        }),
        fault("too long a frame", "testI64", |it| {
            reply_raw(it, lengthen_frame);
            it.time_out();
        })
        .only(framed),
        fault("status 500", "testI64", |it| reply_raw(it, |bytes| replace(bytes, "200", "500")))
            .only(http),
        fault("an empty body", "testI64", |it| {
            it.send(Client);
            it.write(Server, b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
        })
        .only(http),
        fault("no compression", "testI32", |it| {
            it.send(Client);
            it.write(Server, &it.stack.encoding.encode(&it.reply, &Form::default()));
        })
        .only(|stack| stack.zlib),
    ]
}

pub fn of_clients() -> Vec<Planted> {
    let fault = |name, method, plant| fault(Client, name, method, plant);
    vec![
        fault("a right answer refused", "testDouble", Pair::both),
        fault("a crash on a right answer", "testMap", |it| {
            it.both();
            it.crash(Client);
        }),
        fault("a hang on a right answer", "testList", |it| {
            it.both();
            it.time_out();
        }),
        fault("no wait for the answer", "testList", |it| it.send(Client)),
        fault("an argument of another type", "testI64", |it| {
            it.call.body = Value::record([(1, Value::string("7"))]);
            it.answer(Value::I64(0));
        }),
        fault("an argument under another id", "testI64", |it| {
            it.call.body = Value::record([(9, Value::I64(7))]);
            it.answer(Value::I64(0));
        }),
        fault("Latin-1", "testString", |it| {
            it.call.body = Value::record([(1, Value::String(b"gr\xfc\xdf"[..].into()))]);
            it.send(Client);
            it.crash(Server);
        }),
        fault("a reply for a call", "testString", |it| {
            it.call.head.kind = Kind::Reply;
            it.send(Client);
            it.add(Server, Traffic::Finished);
        }),
        fault("oneway for a call", "testString", |it| {
            it.call.head.kind = Kind::Oneway;
            it.send(Client);
            it.time_out();
        }),
        fault("a wrong first byte", "testI64", |it| {
            it.send_changed(Client, spoil_start);
            it.add(Server, Traffic::Reset);
        }),
        fault("no end to the message", "testStruct", |it| {
            it.send_changed(Client, drop_last);
            it.time_out();
        }),
        fault("too long a frame", "testI64", |it| {
            it.send_raw(Client, lengthen_frame);
            it.time_out();
        })
        .only(framed),
        fault("no frame", "testI64", |it| {
            it.write(Client, &it.stack.encoding.encode(&it.call, &Form::default()));
            it.add(Server, Traffic::Reset);
        })
        .only(framed),
        fault("PUT", "testI64", |it| {
            it.send_raw(Client, |bytes| replace(bytes, "POST", "PUT"));
            it.write(Server, b"HTTP/1.1 405 No\r\n\r\n");
        })
        .only(http),
        fault("a call after Connection: close", "testI64", |it| {
            it.send(Client);
            let form =
                Form { http: HttpForm { close: true, ..HttpForm::default() }, ..Form::default() };
            let reply = it.bytes(Server, &form, |_| ());
            it.write(Server, &reply);
            it.add(Server, Traffic::Finished);
            it.send(Client);
        })
        .only(http),
    ]
}
