//! The signatures that `tools/fidl/fidlgen_rust` generates from `sdk/fidl/fuchsia.test/suite.fidl`.

use fidl::endpoints::{self, ClientEnd, ServerEnd};
use std::pin::Pin;
use std::task::{Context, Poll};

macro_rules! table {
    ($(#[$derive:meta])? $name:ident { $($field:ident: $type:ty),* }) => {
        $(#[$derive])?
        #[derive(Debug, Default, PartialEq)]
        pub struct $name {
            $(pub $field: Option<$type>,)*
            pub __source_breaking: fidl::marker::SourceBreaking,
        }
    };
}

table!(
    #[derive(Clone)]
    Case { name: String, enabled: bool }
);
table!(
    #[derive(Clone)]
    Invocation { name: String, tag: String }
);
table!(
    #[derive(Clone)]
    Result_ { status: Status }
);
table!(#[derive(Clone)] RunOptions {
    include_disabled_tests: bool, parallel: u16, arguments: Vec<String>
});
table!(StdHandles { out: fidl::Socket, err: fidl::Socket });

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    Passed = 1,
    Failed = 2,
    Skipped = 3,
}

macro_rules! protocol {
    ($marker:ident, $proxy:ident, $stream:ident, $request:ident, $control:ident) => {
        #[derive(Debug)]
        pub struct $marker;

        #[derive(Clone, Debug)]
        pub struct $proxy(Box<()>);

        pub struct $stream(Box<()>);

        #[derive(Clone, Debug)]
        pub struct $control(Box<()>);

        impl endpoints::ProtocolMarker for $marker {
            type Proxy = $proxy;
            type RequestStream = $stream;
        }

        impl endpoints::Proxy for $proxy {
            type Protocol = $marker;
        }

        impl endpoints::RequestStream for $stream {
            type Protocol = $marker;
        }

        impl futures::Stream for $stream {
            type Item = Result<$request, fidl::Error>;

            fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
                unreachable!()
            }
        }
    };
}

protocol!(SuiteMarker, SuiteProxy, SuiteRequestStream, SuiteRequest, SuiteControlHandle);

impl endpoints::DiscoverableProtocolMarker for SuiteMarker {}

#[derive(Debug)]
pub enum SuiteRequest {
    GetTests {
        iterator: ServerEnd<CaseIteratorMarker>,
        control_handle: SuiteControlHandle,
    },
    Run {
        tests: Vec<Invocation>,
        options: RunOptions,
        listener: ClientEnd<RunListenerMarker>,
        control_handle: SuiteControlHandle,
    },
}

impl SuiteProxy {
    pub fn get_tests(&self, iterator: ServerEnd<CaseIteratorMarker>) -> Result<(), fidl::Error> {
        unreachable!()
    }
    pub fn run(
        &self,
        tests: &[Invocation],
        options: &RunOptions,
        listener: ClientEnd<RunListenerMarker>,
    ) -> Result<(), fidl::Error> {
        unreachable!()
    }
}

protocol!(
    CaseIteratorMarker,
    CaseIteratorProxy,
    CaseIteratorRequestStream,
    CaseIteratorRequest,
    CaseIteratorControlHandle
);

#[derive(Debug)]
pub enum CaseIteratorRequest {
    GetNext { responder: CaseIteratorGetNextResponder },
}

#[derive(Debug)]
#[must_use]
pub struct CaseIteratorGetNextResponder(CaseIteratorControlHandle);

impl CaseIteratorGetNextResponder {
    pub fn send(self, cases: &[Case]) -> Result<(), fidl::Error> {
        unreachable!()
    }
}

impl CaseIteratorProxy {
    pub fn get_next(&self) -> impl Future<Output = Result<Vec<Case>, fidl::Error>> + Unpin + use<> {
        std::future::pending()
    }
}

protocol!(
    RunListenerMarker,
    RunListenerProxy,
    RunListenerRequestStream,
    RunListenerRequest,
    RunListenerControlHandle
);

#[derive(Debug)]
pub enum RunListenerRequest {
    OnTestCaseStarted {
        invocation: Invocation,
        std_handles: StdHandles,
        listener: ServerEnd<CaseListenerMarker>,
        control_handle: RunListenerControlHandle,
    },
    OnFinished {
        control_handle: RunListenerControlHandle,
    },
}

impl RunListenerProxy {
    pub fn on_test_case_started(
        &self,
        invocation: &Invocation,
        std_handles: StdHandles,
        listener: ServerEnd<CaseListenerMarker>,
    ) -> Result<(), fidl::Error> {
        unreachable!()
    }
    pub fn on_finished(&self) -> Result<(), fidl::Error> {
        unreachable!()
    }
}

protocol!(
    CaseListenerMarker,
    CaseListenerProxy,
    CaseListenerRequestStream,
    CaseListenerRequest,
    CaseListenerControlHandle
);

#[derive(Debug)]
pub enum CaseListenerRequest {
    Finished { result: Result_, control_handle: CaseListenerControlHandle },
}

impl CaseListenerProxy {
    pub fn finished(&self, result: &Result_) -> Result<(), fidl::Error> {
        unreachable!()
    }
}
