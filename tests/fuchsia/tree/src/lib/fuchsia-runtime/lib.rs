//! Signatures from `src/lib/fuchsia-runtime/src/lib.rs`.

#[non_exhaustive]
pub enum HandleType {
    FileDescriptor,
}

pub struct HandleInfo(u32);

impl HandleInfo {
    pub const fn new(htype: HandleType, arg: u16) -> Self {
        unreachable!()
    }
}

pub fn job_default() -> zx::Unowned<'static, zx::Job> {
    unreachable!()
}
