//! Finds the bodies in one direction of an HTTP/1 connection.

use super::HttpHead;
use crate::transport::{Traced, zlib};
use crate::violation::quoted;
use crate::{Direction, MAX_MESSAGE_BYTES, Violation, ViolationKind};

/// The most bytes in a head, and in any one line.
const MAX_HEAD_BYTES: usize = 64 * 1024;

pub(crate) enum Progress {
    /// The client waits for `100 Continue` before it sends the body.
    AwaitsContinue,
    Body {
        body: Traced,
        keep_alive: bool,
    },
}

/// What the head of a request or a response says, even if that is an error.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HttpStart {
    pub is_version_1_0: bool,
    /// `None` in a request.
    pub status: Option<u64>,
    /// A request's target starts with `/`, as it does for a server that is no proxy.
    pub has_path: bool,
    pub host_fields: usize,
}

impl HttpStart {
    fn of(line: &[u8]) -> Self {
        let words = || line.split(|&byte| byte == b' ');
        let status = words().nth(1).and_then(|word| number(word, 10));
        Self {
            is_version_1_0: words().any(|word| word == b"HTTP/1.0"),
            status,
            has_path: words().nth(1).is_some_and(|target| target.starts_with(b"/")),
            host_fields: 0,
        }
    }
}

/// What comes next.
#[derive(Clone, Copy, Default, PartialEq)]
enum Part {
    #[default]
    StartLine,
    Field,
    Body(usize),
    BodyUntilClose,
    ChunkSize,
    Chunk(usize),
    ChunkEnd,
    Trailer,
    Nothing,
}

/// What is known of the message being read.
#[derive(Default)]
struct Current {
    next: Part,
    head_bytes: usize,
    /// 0 in a request.
    status: u16,
    keep_alive: bool,
    length: Option<usize>,
    is_chunked: bool,
    is_gzip: bool,
    awaits_continue: bool,
    body: Traced,
}

pub(crate) struct Reader {
    direction: Direction,
    current: Current,
    /// How much of an unfinished line has been searched for its end.
    searched: usize,
    pub latest_start: HttpStart,
    pub latest_head: HttpHead,
}

/// What is wrong with the line or the body that the input starts with.
struct Mismatch {
    kind: ViolationKind,
    expected: String,
    found: String,
}

impl Mismatch {
    fn at_start_of(self, input: &Traced) -> Violation {
        input.violation(0, self.expected, self.found).of_kind(self.kind)
    }
}

fn mismatch(expected: &str, found: &[u8]) -> Mismatch {
    Mismatch { kind: ViolationKind::Malformed, expected: expected.to_owned(), found: quoted(found) }
}

impl Reader {
    pub fn new(direction: Direction) -> Self {
        Self {
            direction,
            current: Current::default(),
            searched: 0,
            latest_start: HttpStart::default(),
            latest_head: HttpHead::default(),
        }
    }

    pub fn is_between_messages(&self) -> bool {
        self.current.next == Part::StartLine
    }

    pub fn unfinished_body(&self) -> &[u8] {
        self.current.body.bytes()
    }

    pub fn read(
        &mut self,
        input: &mut Traced,
        is_closed: bool,
    ) -> Result<Option<Progress>, Violation> {
        loop {
            let current = &mut self.current;
            match current.next {
                Part::Nothing => {
                    let Current { body, keep_alive, is_gzip, .. } = std::mem::take(current);
                    let body =
                        if is_gzip && !body.is_empty() { zlib::gunzip(&body)? } else { body };
                    return Ok(Some(Progress::Body { body, keep_alive }));
                }
                Part::Body(0) => current.next = Part::Nothing,
                Part::Chunk(0) => current.next = Part::ChunkEnd,
                Part::BodyUntilClose if input.is_empty() && is_closed => {
                    current.next = Part::Nothing
                }
                Part::Body(_) | Part::ChunkSize if current.awaits_continue => {
                    current.awaits_continue = false;
                    return Ok(Some(Progress::AwaitsContinue));
                }
                _ if input.is_empty() => return Ok(None),
                Part::Body(left) => current.next = Part::Body(current.take_body(input, left)),
                Part::Chunk(left) => current.next = Part::Chunk(current.take_body(input, left)),
                Part::BodyUntilClose => {
                    let fits = current.check_growth(input.bytes().len() as u64);
                    fits.map_err(|mismatch| mismatch.at_start_of(input))?;
                    current.body.append(input.take_all());
                }
                _ => {
                    let Some(length) = self.line_length(input)? else { return Ok(None) };
                    let next = self.read_line(&input.bytes()[..length]);
                    self.current.next = next.map_err(|mismatch| mismatch.at_start_of(input))?;
                    input.skip(length + 2);
                }
            }
        }
    }

    /// Without the CR LF. Bytes that no line may hold are a violation at once, since a side that
    /// speaks no HTTP would otherwise be waited for.
    fn line_length(&mut self, input: &Traced) -> Result<Option<usize>, Violation> {
        let bytes = input.bytes();
        let is_control = |byte: &u8| byte.is_ascii_control() && *byte != b'\t';
        let plain = bytes[self.searched..].iter().take_while(|byte| !is_control(byte)).count();
        let length = self.searched + plain;
        if self.current.head_bytes + length > MAX_HEAD_BYTES {
            let expected = format!("an HTTP head of at most {MAX_HEAD_BYTES} bytes");
            return Err(input
                .violation(0, expected, "a longer one")
                .of_kind(ViolationKind::OverLimit));
        }
        if self.current.next == Part::StartLine && !bytes[0].is_ascii_uppercase() && length > 0 {
            return Err(input.violation(0, "the first line of an HTTP message", quoted(bytes)));
        }
        self.searched = length;
        match &bytes[length..] {
            [] | [b'\r'] => Ok(None),
            [b'\r', b'\n', ..] => {
                self.searched = 0;
                Ok(Some(length))
            }
            rest => Err(input.violation(length, "a line of HTTP that ends in CR LF", quoted(rest))),
        }
    }

    fn read_line(&mut self, line: &[u8]) -> Result<Part, Mismatch> {
        let current = &mut self.current;
        if matches!(current.next, Part::StartLine | Part::Field | Part::Trailer) {
            current.head_bytes += line.len() + 2;
        }
        if current.next == Part::StartLine {
            self.latest_start = HttpStart::of(line);
            self.latest_head = HttpHead::starting(line, self.latest_start.is_version_1_0);
        }
        match (current.next, line, self.direction) {
            (Part::StartLine, [], Direction::Calls) => Ok(Part::StartLine),
            (Part::StartLine, _, Direction::Calls) => current.read_request_line(line),
            (Part::StartLine, _, Direction::Replies) => current.read_status_line(line),
            (Part::Field, [], _) => Ok(current.end_head()),
            (Part::Field, ..) => {
                let (name, value) = split_field(line)?;
                self.latest_head.fields.push((name.into(), value.into()));
                self.latest_start.host_fields += usize::from(name.eq_ignore_ascii_case(b"host"));
                current.read_field(line).map(|()| Part::Field)
            }
            (Part::ChunkSize, ..) => {
                let digits = line.split(|&byte| byte == b';').next().unwrap_or_default();
                let size = number(digits.trim_ascii_end(), 16);
                match current.check_growth(size.ok_or_else(|| mismatch("a chunk's size", line))?)? {
                    0 => Ok(Part::Trailer),
                    size => Ok(Part::Chunk(size)),
                }
            }
            (Part::ChunkEnd, [], _) => Ok(Part::ChunkSize),
            (Part::ChunkEnd, ..) => Err(mismatch("CR LF after a chunk", line)),
            (_, [], _) => Ok(Part::Nothing),
            _ => split_field(line).map(|_| Part::Trailer),
        }
    }
}

impl Current {
    fn read_request_line(&mut self, line: &[u8]) -> Result<Part, Mismatch> {
        match line.split(|&byte| byte == b' ').collect::<Vec<_>>()[..] {
            [b"POST", [_, ..], version] => self.read_version(version),
            _ => Err(mismatch("an HTTP POST", line)),
        }
    }

    fn read_status_line(&mut self, line: &[u8]) -> Result<Part, Mismatch> {
        let mut words = line.split(|&byte| byte == b' ');
        let next = self.read_version(words.next().unwrap_or_default())?;
        match words.next().and_then(|word| number(word, 10)) {
            Some(status @ (100 | 102..200 | 200 | 204)) => self.status = status as u16,
            _ => {
                let kind = ViolationKind::HttpStatus;
                return Err(Mismatch { kind, ..mismatch("HTTP status 200", line) });
            }
        }
        Ok(next)
    }

    fn read_version(&mut self, word: &[u8]) -> Result<Part, Mismatch> {
        self.keep_alive = word == b"HTTP/1.1";
        match self.keep_alive || word == b"HTTP/1.0" {
            true => Ok(Part::Field),
            false => Err(mismatch("HTTP/1.1 or HTTP/1.0", word)),
        }
    }

    fn read_field(&mut self, line: &[u8]) -> Result<(), Mismatch> {
        let (name, value) = split_field(line)?;
        let lists = |word: &[u8]| {
            value.split(|&byte| byte == b',').any(|it| it.trim_ascii().eq_ignore_ascii_case(word))
        };
        match &name.to_ascii_lowercase()[..] {
            b"content-length" => {
                let length = number(value, 10).ok_or_else(|| mismatch("a length", line))?;
                let length = self.check_growth(length)?;
                if self.length.replace(length).is_some_and(|earlier| earlier != length) {
                    return Err(mismatch("one Content-Length", line));
                }
            }
            b"transfer-encoding" if value.eq_ignore_ascii_case(b"chunked") => {
                self.is_chunked = true
            }
            b"transfer-encoding" => return Err(mismatch("no transfer coding but chunked", line)),
            b"content-encoding" => match &value.to_ascii_lowercase()[..] {
                b"" | b"identity" => {}
                b"gzip" | b"x-gzip" => self.is_gzip = true,
                _ => {
                    let kind = ViolationKind::OverLimit;
                    return Err(Mismatch { kind, ..mismatch("no content coding but gzip", line) });
                }
            },
            b"connection" => {
                self.keep_alive = !lists(b"close") && (self.keep_alive || lists(b"keep-alive"));
            }
            b"expect" => self.awaits_continue = self.status == 0 && lists(b"100-continue"),
            _ => {}
        }
        Ok(())
    }

    fn end_head(&mut self) -> Part {
        match (self.status, self.length) {
            (100..200, _) => {
                *self = Self::default();
                Part::StartLine
            }
            (204, _) => Part::Nothing,
            _ if self.is_chunked => Part::ChunkSize,
            (_, Some(length)) => Part::Body(length),
            (0, None) => Part::Nothing,
            (_, None) => {
                self.keep_alive = false;
                Part::BodyUntilClose
            }
        }
    }

    /// Checks that the body may grow by `more`.
    fn check_growth(&self, more: u64) -> Result<usize, Mismatch> {
        let total = more.saturating_add(self.body.bytes().len() as u64);
        if total > MAX_MESSAGE_BYTES as u64 {
            let expected = format!("an HTTP body of at most {MAX_MESSAGE_BYTES} bytes");
            return Err(Mismatch {
                kind: ViolationKind::OverLimit,
                expected,
                found: total.to_string(),
            });
        }
        Ok(more as usize)
    }

    /// Gives how many of `wanted` are still to come.
    fn take_body(&mut self, input: &mut Traced, wanted: usize) -> usize {
        let count = wanted.min(input.bytes().len());
        self.body.append(input.take(count));
        wanted - count
    }
}

fn split_field(line: &[u8]) -> Result<(&[u8], &[u8]), Mismatch> {
    let is_token = |byte: &u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(byte);
    match line.split_at(line.iter().take_while(|byte| is_token(byte)).count()) {
        (name @ [_, ..], [b':', value @ ..]) => Ok((name, value.trim_ascii())),
        _ => Err(mismatch("an HTTP field", line)),
    }
}

fn number(digits: &[u8], radix: u32) -> Option<u64> {
    let text = str::from_utf8(digits).ok().filter(|text| !text.starts_with('+'))?;
    u64::from_str_radix(text, radix).ok()
}
