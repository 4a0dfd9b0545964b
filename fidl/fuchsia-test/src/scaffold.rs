//! The parts that are the same for every protocol.

/// Declares a protocol's marker, proxy, request stream and control handle.
/// The request type supplies `decode`.
macro_rules! protocol {
    ($name:literal, $marker:ident, $proxy:ident, $stream:ident, $control:ident, $request:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $marker;

        impl fidl::endpoints::ProtocolMarker for $marker {
            type Proxy = $proxy;
            type RequestStream = $stream;
            const DEBUG_NAME: &'static str = $name;
        }

        #[derive(Clone, Debug)]
        pub struct $proxy(fidl::client::Client);

        impl fidl::endpoints::Proxy for $proxy {
            type Protocol = $marker;

            fn from_channel(inner: fidl::AsyncChannel) -> Self {
                Self(fidl::client::Client::new(inner, $name))
            }

            fn as_channel(&self) -> &fidl::AsyncChannel {
                self.0.as_channel()
            }
        }

        pub struct $stream(fidl::server::Server);

        impl fidl::endpoints::RequestStream for $stream {
            type Protocol = $marker;
            type ControlHandle = $control;

            fn from_channel(inner: fidl::AsyncChannel) -> Self {
                Self(fidl::server::Server::new(inner))
            }

            fn control_handle(&self) -> $control {
                $control(self.0.clone())
            }
        }

        impl futures::Stream for $stream {
            type Item = fidl::Result<$request>;

            fn poll_next(
                self: std::pin::Pin<&mut Self>,
                cx: &mut std::task::Context<'_>,
            ) -> std::task::Poll<Option<Self::Item>> {
                let message = std::task::ready!(self.0.poll_request(cx));
                std::task::Poll::Ready(message.map(|message| {
                    let (header, message) = message?;
                    $request::decode(header, message, $control(self.0.clone()))
                }))
            }
        }

        #[derive(Clone, Debug)]
        pub struct $control(fidl::server::Server);

        impl $control {
            fn unknown(header: fidl::wire::Header) -> fidl::Error {
                fidl::Error::UnknownOrdinal { ordinal: header.ordinal, protocol_name: $name }
            }
        }

        impl fidl::endpoints::ControlHandle for $control {
            fn shutdown(&self) {
                self.0.shutdown();
            }

            fn shutdown_with_epitaph(&self, status: fidl::Epitaph) {
                self.0.shutdown_with_epitaph(status);
            }
        }
    };
}

/// Declares a protocol whose methods are all one-way. Each parameter has a name, the type that the
/// proxy takes, and its codec.
macro_rules! one_way_protocol {
    (
        $name:literal, $marker:ident, $proxy:ident, $stream:ident, $control:ident, $request:ident;
        $($ordinal:literal => $variant:ident / $method:ident(
            $($parameter:ident: $given:ty => $codec:ty),* $(,)?
        );)*
    ) => {
        protocol!($name, $marker, $proxy, $stream, $control, $request);

        #[derive(Debug)]
        pub enum $request {
            $($variant {
                $($parameter: <$codec as fidl::wire::Codec>::Value,)*
                control_handle: $control,
            },)*
        }

        impl $request {
            fn decode(
                header: fidl::wire::Header,
                message: fidl::wire::Decoder,
                control_handle: $control,
            ) -> fidl::Result<Self> {
                match header.ordinal {
                    $($ordinal if header.txid != 0 => Err(fidl::Error::InvalidRequestTxid),)*
                    $($ordinal => {
                        message.body(0 $(+ <$codec as fidl::wire::Codec>::SIZE)*, |_body| {
                            $(let $parameter = _body.field::<$codec>()?;)*
                            Ok(Self::$variant { $($parameter,)* control_handle })
                        })
                    })*
                    _ => Err($control::unknown(header)),
                }
            }
        }

        impl $proxy {
            $(pub fn $method(&self, $($parameter: $given),*) -> fidl::Result<()> {
                let header = fidl::wire::Header { txid: 0, ordinal: $ordinal };
                let size = 0 $(+ <$codec as fidl::wire::Codec>::SIZE)*;
                let mut _request = fidl::wire::Encoder::new(header, size);
                $(_request.field::<$codec>(&$parameter)?;)*
                self.0.send(_request)
            })*
        }
    };
}

pub(crate) use {one_way_protocol, protocol};
