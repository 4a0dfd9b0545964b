//! Signatures from `sdk/rust/zx/src/`, by the file named above each.

use std::fmt;
use std::marker::PhantomData;

// sdk/rust/zx-types/src/lib.rs
pub mod sys {
    pub const ZX_CHANNEL_MAX_MSG_BYTES: u32 = 65536;
    pub const ZX_TASK_RETCODE_EXCEPTION_KILL: i64 = -1028;
}

// sdk/rust/zx-status/src/lib.rs. It does not convert into `io::Error`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(i32);

impl Status {
    pub const NO_RESOURCES: Self = Self(-3);
    pub const NO_MEMORY: Self = Self(-4);
    pub const TIMED_OUT: Self = Self(-21);
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        unreachable!()
    }
}

impl std::error::Error for Status {}

// handle.rs
pub struct NullableHandle(u32);

pub struct Unowned<'a, T>(PhantomData<&'a T>);

impl<T> std::ops::Deref for Unowned<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        unreachable!()
    }
}

pub struct HandleRef<'a>(PhantomData<&'a NullableHandle>);

pub trait AsHandleRef {}

impl AsHandleRef for HandleRef<'_> {}

impl<T: AsHandleRef> AsHandleRef for &T {}

// macros.rs
macro_rules! handles {
    ($($name:ident),*) => {$(
        #[derive(Debug, PartialEq)]
        pub struct $name(u32);

        impl AsHandleRef for $name {}

        impl From<NullableHandle> for $name {
            fn from(handle: NullableHandle) -> Self {
                unreachable!()
            }
        }

        impl From<$name> for NullableHandle {
            fn from(object: $name) -> Self {
                unreachable!()
            }
        }

        impl $name {
            pub fn duplicate_handle(&self, rights: Rights) -> Result<Self, Status> {
                unreachable!()
            }
            pub fn get_name(&self) -> Result<Name, Status> {
                unreachable!()
            }
            pub fn koid(&self) -> Result<Koid, Status> {
                unreachable!()
            }
        }
    )*};
}

handles!(Job, Process, Socket, Thread);

// koid.rs
#[derive(Clone, Copy)]
pub struct Koid(u64);

impl Koid {
    pub const fn raw_koid(&self) -> u64 {
        unreachable!()
    }
}

// name.rs
pub struct Name([u8; 32]);

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        unreachable!()
    }
}

// rights.rs
#[derive(Clone, Copy)]
pub struct Rights(u32);

impl Rights {
    pub const SAME_RIGHTS: Self = Self(1 << 31);
}

// signals.rs
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Signals(u32);

impl Signals {
    pub const JOB_TERMINATED: Self = Self(1 << 3);
    pub const PROCESS_TERMINATED: Self = Self(1 << 3);
}

// socket.rs
impl Socket {
    pub fn create_stream() -> (Self, Self) {
        unreachable!()
    }
}

// system.rs
pub fn system_get_num_cpus() -> u32 {
    unreachable!()
}

pub fn system_get_physmem() -> u64 {
    unreachable!()
}

// task.rs
#[non_exhaustive]
pub struct TaskRuntimeInfo {
    pub cpu_time: i64,
    pub queue_time: i64,
    pub page_fault_time: i64,
}

pub trait Task: AsHandleRef {
    fn kill(&self) -> Result<(), Status> {
        unreachable!()
    }
    fn get_runtime_info(&self) -> Result<TaskRuntimeInfo, Status> {
        unreachable!()
    }
}

// job.rs
impl Task for Job {}

impl Job {
    pub fn create_child_job(&self) -> Result<Job, Status> {
        unreachable!()
    }
    pub fn processes(&self) -> Result<Vec<Koid>, Status> {
        unreachable!()
    }
    pub fn children(&self) -> Result<Vec<Koid>, Status> {
        unreachable!()
    }
    pub fn get_child(&self, koid: &Koid, rights: Rights) -> Result<NullableHandle, Status> {
        unreachable!()
    }
}

// process.rs
#[derive(Clone, Copy)]
pub struct ProcessInfoFlags(u32);

impl ProcessInfoFlags {
    pub const EXITED: Self = Self(1 << 1);

    pub const fn contains(&self, other: Self) -> bool {
        unreachable!()
    }
}

#[non_exhaustive]
pub struct ProcessInfo {
    pub return_code: i64,
    pub flags: ProcessInfoFlags,
}

impl Task for Process {}

impl Process {
    pub fn info(&self) -> Result<ProcessInfo, Status> {
        unreachable!()
    }
    pub fn threads(&self) -> Result<Vec<Koid>, Status> {
        unreachable!()
    }
    pub fn get_child(&self, koid: &Koid, rights: Rights) -> Result<Thread, Status> {
        unreachable!()
    }
}

// thread.rs
impl Task for Thread {}

impl Thread {
    pub fn info(&self) -> Result<ThreadInfo, Status> {
        unreachable!()
    }
}

#[non_exhaustive]
pub struct ThreadInfo {
    pub state: ThreadState,
}

#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum ThreadState {
    New,
    Running,
    Blocked(ThreadBlockType),
    Dead,
}

#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum ThreadBlockType {
    Exception(ExceptionChannelType),
    Channel,
    Pager,
}

#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum ExceptionChannelType {
    Job,
}
