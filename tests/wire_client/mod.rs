//! A blocking client of `fuchsia.test.Suite`, written from the FIDL wire specification. It shares
//! no code with the runtime under `fidl/`, so the two cannot agree on a mistake.

use rustix::io::Errno;
use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketAddrUnix, SocketFlags, SocketType,
};
use std::io::{IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

pub const GET_TESTS: u64 = 0x5c04_fa0f_0411_4e1f;
const RUN: u64 = 0x29f6_2dcd_5f5c_97fb;
const GET_NEXT: u64 = 0x2939_e92d_d70f_20ae;
const ON_TEST_CASE_STARTED: u64 = 0x131a_4b01_9e65_0b46;
const ON_FINISHED: u64 = 0x53ea_8a57_d1ee_8a95;
const FINISHED: u64 = 0x0103_d467_ad55_328c;

pub const PASSED: u32 = 1;
pub const FAILED: u32 = 2;
pub const SKIPPED: u32 = 3;

const PRESENT: u64 = u64::MAX;
const HANDLE: u64 = u32::MAX as u64;
const INLINE: u64 = 1 << 48;
/// Turns a hang into a failure.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn header(txid: u32, ordinal: u64) -> Vec<u8> {
    words(&[0x0100_0002 << 32 | u64::from(txid), ordinal])
}

fn padded(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(text.len().next_multiple_of(8), 0);
    bytes
}

/// The out-of-line part of a table whose members are these strings.
fn string_members(texts: &[&str]) -> Vec<u8> {
    let member = |text: &&str| [words(&[text.len() as u64, PRESENT]), padded(text)].concat();
    let members: Vec<_> = texts.iter().map(member).collect();
    let envelopes: Vec<_> = members.iter().map(|member| member.len() as u64).collect();
    [words(&envelopes), members.concat()].concat()
}

struct Message {
    bytes: Vec<u8>,
    at: usize,
    handles: Vec<OwnedFd>,
}

impl Message {
    fn word(&mut self) -> u64 {
        self.at += 8;
        u64::from_le_bytes(*self.bytes[self.at - 8..].first_chunk().unwrap())
    }

    /// The count of a vector, a string or a table.
    fn count(&mut self) -> usize {
        let count = self.word() as usize;
        assert_eq!(self.word(), PRESENT);
        count
    }

    fn string(&mut self) -> String {
        let length = self.count();
        let text = String::from_utf8(self.bytes[self.at..][..length].to_vec()).unwrap();
        self.at += length.next_multiple_of(8);
        text
    }
}

pub struct Channel(OwnedFd);

impl Channel {
    pub fn connect(path: &Path) -> Result<Self, Errno> {
        let flags = SocketFlags::CLOEXEC;
        let socket = net::socket_with(AddressFamily::UNIX, SocketType::SEQPACKET, flags, None)?;
        net::connect(&socket, &SocketAddrUnix::new(path)?)?;
        Ok(Self(socket))
    }

    /// Sends `bytes` with one end of a new channel, and gives the other end.
    pub fn send_with_channel(&self, bytes: &[u8]) -> Self {
        let flags = SocketFlags::CLOEXEC;
        let (ours, theirs) =
            net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, flags, None).unwrap();
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        let handles = [theirs.as_fd()];
        assert!(control.push(SendAncillaryMessage::ScmRights(&handles)));
        net::sendmsg(&self.0, &[IoSlice::new(bytes)], &mut control, SendFlags::NOSIGNAL).unwrap();
        Self(ours)
    }

    /// Waits for the next event on the channel, which must be that it closes.
    pub fn closes(&self) -> bool {
        self.receive().is_none()
    }

    /// A message's txid and ordinal, and the rest of it.
    fn receive(&self) -> Option<(u32, u64, Message)> {
        set_socket_timeout(&self.0, Timeout::Recv, PATIENCE).unwrap();
        let mut bytes = vec![0; 65536];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(64))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let flags = RecvFlags::CMSG_CLOEXEC | RecvFlags::TRUNC;
        let mut read = || loop {
            match net::recvmsg(&self.0, &mut [IoSliceMut::new(&mut bytes)], &mut control, flags) {
                Err(Errno::CONNRESET | Errno::INTR) => {}
                received => break received.unwrap().bytes,
            }
        };
        // Linux can report the end just ahead of the last message.
        let length = (0..2).map(|_| read()).find(|&length| length > 0)?;
        assert!(length <= bytes.len());
        bytes.truncate(length);
        let mut handles = Vec::new();
        for item in control.drain() {
            if let RecvAncillaryMessage::ScmRights(received) = item {
                handles.extend(received);
            }
        }
        let mut message = Message { bytes, at: 0, handles };
        let first = message.word();
        let ordinal = message.word();
        assert_eq!(first >> 32, 0x0100_0002);
        Some((first as u32, ordinal, message))
    }

    pub fn get_tests(&self) -> Self {
        self.send_with_channel(&[header(0, GET_TESTS), words(&[HANDLE])].concat())
    }

    /// Each case's name and whether it is enabled.
    pub fn get_next(&self) -> Vec<(String, bool)> {
        net::send(&self.0, &header(7, GET_NEXT), SendFlags::NOSIGNAL).unwrap();
        let (txid, ordinal, mut reply) = self.receive().unwrap();
        assert_eq!((txid, ordinal), (7, GET_NEXT));
        let members: Vec<_> = (0..reply.count()).map(|_| reply.count()).collect();
        let case = |members| {
            assert_eq!(members, 2);
            let _name = reply.word();
            let enabled = reply.word();
            (reply.string(), enabled == INLINE | 1)
        };
        members.into_iter().map(case).collect()
    }

    /// Runs the cases, each tagged with its position, and gives the RunListener.
    pub fn run(&self, names: &[&str], parallel: Option<u16>) -> Self {
        let options = parallel.map_or_else(Vec::new, |count| vec![0, INLINE | u64::from(count)]);
        let mut bytes = header(0, RUN);
        bytes.extend(words(&[names.len() as u64, PRESENT, options.len() as u64, PRESENT, HANDLE]));
        bytes.extend(words(&[2, PRESENT]).repeat(names.len()));
        for (position, name) in names.iter().enumerate() {
            bytes.extend(string_members(&[name, &position.to_string()]));
        }
        bytes.extend(words(&options));
        self.send_with_channel(&bytes)
    }

    /// The next case that starts; `None` for OnFinished, after which the channel must close.
    pub fn next_case(&self) -> Option<Case> {
        let (txid, ordinal, mut event) = self.receive().expect("closed without OnFinished");
        if (txid, ordinal) == (0, ON_FINISHED) {
            assert!(self.closes());
            return None;
        }
        assert_eq!((txid, ordinal), (0, ON_TEST_CASE_STARTED));
        assert_eq!((event.count(), event.count(), event.word()), (2, 2, HANDLE));
        let _envelopes = (event.word(), event.word());
        let name = event.string();
        let tag = event.string();
        let [out, err, listener] = event.handles.try_into().unwrap();
        let [out, err] = [out, err].map(UnixStream::from);
        [&out, &err].iter().for_each(|socket| socket.set_read_timeout(PATIENCE).unwrap());
        Some(Case { name, tag, out, err, listener: Self(listener) })
    }

    /// Every case of a Run, with its output still unread.
    pub fn all_cases(&self) -> Vec<Case> {
        std::iter::from_fn(|| self.next_case()).collect()
    }

    /// A CaseListener's result; `None` if it closes without one.
    pub fn status(&self) -> Option<u32> {
        let (txid, ordinal, mut result) = self.receive()?;
        assert_eq!((txid, ordinal, result.count()), (0, FINISHED, 1));
        assert!(self.closes());
        Some((result.word() ^ INLINE).try_into().unwrap())
    }
}

pub struct Case {
    pub name: String,
    pub tag: String,
    pub out: UnixStream,
    pub err: UnixStream,
    pub listener: Channel,
}

pub fn read_all(mut socket: impl Read) -> String {
    let mut text = String::new();
    socket.read_to_string(&mut text).unwrap();
    text
}
