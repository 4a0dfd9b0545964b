//! What a request or a response says before its body.

const THRIFT: &str = "application/x-thrift";

/// A [`crate::Decoder`] gives it, and an [`crate::Encoder`] can write it again with another body.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HttpHead {
    /// `None` in a response.
    pub(super) target: Option<Vec<u8>>,
    pub(super) is_version_1_0: bool,
    /// A response's code and reason.
    pub(super) status: Vec<u8>,
    pub(super) fields: Vec<(Vec<u8>, Vec<u8>)>,
}

impl HttpHead {
    pub(crate) fn request(host: &str, path: &str) -> Self {
        let fields = [("Host", host), ("Accept", THRIFT), ("Content-Type", THRIFT)];
        let fields = fields.map(|(name, value)| (name.into(), value.into())).into();
        Self { target: Some(path.into()), fields, ..Self::default() }
    }

    pub(crate) fn response() -> Self {
        let fields = vec![("Content-Type".into(), THRIFT.into())];
        Self { status: "200 OK".into(), fields, ..Self::default() }
    }

    /// A head that has this first line, and no field yet.
    pub(super) fn starting(line: &[u8], is_version_1_0: bool) -> Self {
        let mut head = Self { is_version_1_0, ..Self::default() };
        match line.splitn(2, |&byte| byte == b' ').collect::<Vec<_>>()[..] {
            [b"POST", rest] => head.target = rest.split(|&byte| byte == b' ').next().map(Vec::from),
            [_, status] => head.status = status.into(),
            _ => {}
        }
        head
    }

    pub(super) fn has_field(&self, wanted: &str) -> bool {
        self.fields.iter().any(|(name, _)| name.eq_ignore_ascii_case(wanted.as_bytes()))
    }
}
