//! Signatures from `src/lib/fdio/rust/src/lib.rs`.

use std::ffi::CStr;
use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct SpawnOptions(u32);

impl SpawnOptions {
    pub const CLONE_ALL: Self = Self(0xffff);
}

pub struct SpawnAction<'a>(PhantomData<&'a ()>);

impl SpawnAction<'_> {
    pub fn add_handle(kind: fuchsia_runtime::HandleInfo, handle: zx::NullableHandle) -> Self {
        unreachable!()
    }
}

pub fn spawn_etc(
    job: &zx::Job,
    options: SpawnOptions,
    path: &CStr,
    argv: &[&CStr],
    environ: Option<&[&CStr]>,
    actions: &mut [SpawnAction<'_>],
) -> Result<zx::Process, (zx::Status, String)> {
    unreachable!()
}
