//! Signatures from `src/lib/fuchsia-component/server/src/lib.rs`, for `ServiceObjLocal` only.

pub mod server {
    use fidl::endpoints::{DiscoverableProtocolMarker, RequestStream};
    use std::marker::PhantomData;
    use std::pin::Pin;
    use std::task::{Context, Poll};

    pub struct ServiceObjLocal<'a, Output>(PhantomData<&'a mut Output>);

    #[must_use]
    pub struct ServiceFs<ServiceObjTy>(PhantomData<ServiceObjTy>);

    pub struct ServiceFsDir<'a, ServiceObjTy>(&'a mut ServiceFs<ServiceObjTy>);

    impl<'a, Output: 'a> ServiceFs<ServiceObjLocal<'a, Output>> {
        pub fn new_local() -> Self {
            unreachable!()
        }
        pub fn dir(&mut self, name: &str) -> ServiceFsDir<'_, ServiceObjLocal<'a, Output>> {
            unreachable!()
        }
        pub fn take_and_serve_directory_handle(&mut self) -> Result<&mut Self, anyhow::Error> {
            unreachable!()
        }
    }

    impl<'a, Output: 'a> ServiceFsDir<'_, ServiceObjLocal<'a, Output>> {
        pub fn add_fidl_service<F, RS>(&mut self, service: F) -> &mut Self
        where
            F: FnMut(RS) -> Output + 'a,
            RS: RequestStream,
            RS::Protocol: DiscoverableProtocolMarker,
        {
            unreachable!()
        }
    }

    impl<Output> futures::Stream for ServiceFs<ServiceObjLocal<'_, Output>> {
        type Item = Output;

        fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Output>> {
            unreachable!()
        }
    }
}
