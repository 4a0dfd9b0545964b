use crate::scaffold::{one_way_protocol, protocol};
use crate::{Case, Invocation, Result_, RunOptions, StdHandles};
use fidl::client::QueryResponseFut;
use fidl::endpoints::{ClientEnd, DiscoverableProtocolMarker, ServerEnd};
use fidl::server::Reply;
use fidl::wire::{Decoder, Endpoint, Header, Vector};

one_way_protocol! {
    "fuchsia.test.Suite", SuiteMarker, SuiteProxy, SuiteRequestStream, SuiteControlHandle,
    SuiteRequest;

    0x5c04_fa0f_0411_4e1f => GetTests / get_tests(
        iterator: ServerEnd<CaseIteratorMarker> => Endpoint<ServerEnd<CaseIteratorMarker>>,
    );
    0x29f6_2dcd_5f5c_97fb => Run / run(
        tests: &[Invocation] => Vector<Invocation>,
        options: &RunOptions => RunOptions,
        listener: ClientEnd<RunListenerMarker> => Endpoint<ClientEnd<RunListenerMarker>>,
    );
}

impl DiscoverableProtocolMarker for SuiteMarker {}

one_way_protocol! {
    "(anonymous) RunListener", RunListenerMarker, RunListenerProxy, RunListenerRequestStream,
    RunListenerControlHandle, RunListenerRequest;

    0x131a_4b01_9e65_0b46 => OnTestCaseStarted / on_test_case_started(
        invocation: &Invocation => Invocation,
        std_handles: StdHandles => StdHandles,
        listener: ServerEnd<CaseListenerMarker> => Endpoint<ServerEnd<CaseListenerMarker>>,
    );
    0x53ea_8a57_d1ee_8a95 => OnFinished / on_finished();
}

one_way_protocol! {
    "(anonymous) CaseListener", CaseListenerMarker, CaseListenerProxy, CaseListenerRequestStream,
    CaseListenerControlHandle, CaseListenerRequest;

    0x0103_d467_ad55_328c => Finished / finished(result: &Result_ => Result_);
}

protocol!(
    "(anonymous) CaseIterator",
    CaseIteratorMarker,
    CaseIteratorProxy,
    CaseIteratorRequestStream,
    CaseIteratorControlHandle,
    CaseIteratorRequest
);

const GET_NEXT: u64 = 0x2939_e92d_d70f_20ae;

impl CaseIteratorProxy {
    pub fn get_next(&self) -> QueryResponseFut<Vec<Case>> {
        self.0.query::<Vector<Case>>(GET_NEXT)
    }
}

#[derive(Debug)]
pub enum CaseIteratorRequest {
    GetNext { responder: CaseIteratorGetNextResponder },
}

impl CaseIteratorRequest {
    fn decode(
        header: Header,
        message: Decoder,
        control_handle: CaseIteratorControlHandle,
    ) -> fidl::Result<Self> {
        match header {
            Header { ordinal: GET_NEXT, txid: 0 } => Err(fidl::Error::InvalidRequestTxid),
            Header { ordinal: GET_NEXT, .. } => {
                message.body(0, |_| Ok(()))?;
                let reply = Reply::new(&control_handle.0, header);
                Ok(Self::GetNext { responder: CaseIteratorGetNextResponder(reply) })
            }
            _ => Err(CaseIteratorControlHandle::unknown(header)),
        }
    }
}

#[must_use = "dropping a responder shuts the connection down"]
#[derive(Debug)]
pub struct CaseIteratorGetNextResponder(Reply);

impl CaseIteratorGetNextResponder {
    pub fn send(self, cases: &[Case]) -> fidl::Result<()> {
        self.0.send::<Vector<Case>>(cases)
    }
}
