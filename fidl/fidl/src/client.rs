//! What every proxy is made of.

use crate::wire::{Codec, Decoder, EPITAPH_ORDINAL, Encoder, Header};
use crate::{AsyncChannel, Epitaph, Error, Result, Status};
use futures::FutureExt;
use futures::future::{BoxFuture, poll_fn};
use futures::lock::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

/// The reply to a request that has been sent.
pub type QueryResponseFut<T> = BoxFuture<'static, Result<T>>;

#[derive(Clone, Debug)]
pub struct Client(Arc<Connection>);

#[derive(Debug)]
struct Connection {
    channel: AsyncChannel,
    protocol_name: &'static str,
    last_txid: AtomicU32,
    /// Whoever holds the lock reads the channel, and leaves others' replies here.
    inbox: Mutex<Inbox>,
}

#[derive(Default)]
struct Inbox {
    replies: HashMap<u32, (Header, Decoder)>,
    failure: Option<Error>,
}

impl Client {
    pub fn new(channel: AsyncChannel, protocol_name: &'static str) -> Self {
        let (last_txid, inbox) = Default::default();
        Self(Arc::new(Connection { channel, protocol_name, last_txid, inbox }))
    }

    pub fn as_channel(&self) -> &AsyncChannel {
        &self.0.channel
    }

    pub fn send(&self, request: Encoder) -> Result<()> {
        request.send(&self.0.channel).map_err(Error::ClientWrite)
    }

    /// Calls, at once, a method that takes nothing and returns one value.
    pub fn query<C: Codec<Value: 'static>>(&self, ordinal: u64) -> QueryResponseFut<C::Value> {
        let txid = self.0.last_txid.fetch_add(1, Ordering::Relaxed) % u32::MAX + 1;
        let sent = self.send(Encoder::new(Header { txid, ordinal }, 0));
        let connection = self.0.clone();
        async move {
            sent?;
            let (header, reply) = connection.reply(txid).await?;
            if header.ordinal != ordinal {
                return Err(Error::InvalidResponseOrdinal);
            }
            reply.body(C::SIZE, Decoder::field::<C>)
        }
        .boxed()
    }
}

impl Connection {
    async fn reply(&self, txid: u32) -> Result<(Header, Decoder)> {
        let mut inbox = self.inbox.lock().await;
        loop {
            if let Some(reply) = inbox.replies.remove(&txid) {
                return Ok(reply);
            }
            if let Some(failure) = &inbox.failure {
                return Err(failure.clone());
            }
            match self.receive().await {
                Ok((header, reply)) => drop(inbox.replies.insert(header.txid, (header, reply))),
                Err(failure) => inbox.failure = Some(failure),
            }
        }
    }

    async fn receive(&self) -> Result<(Header, Decoder)> {
        let protocol_name = self.protocol_name;
        let closed = |epitaph| Error::ClientChannelClosed { epitaph, protocol_name };
        let message = match poll_fn(|cx| Decoder::poll_receive(&self.channel, cx)).await {
            Err(Status::PEER_CLOSED) => return Err(closed(Epitaph::PeerClosed)),
            result => result.map_err(Error::ClientRead)?,
        };
        match message.header()? {
            Header { txid: 0, ordinal: EPITAPH_ORDINAL } => {
                let status = message.body(i32::SIZE, Decoder::field::<i32>)?;
                Err(closed(Epitaph::Explicit(Status::ok(status))))
            }
            Header { txid: 0, ordinal } => Err(Error::UnknownOrdinal { ordinal, protocol_name }),
            header if header.txid > self.last_txid.load(Ordering::Relaxed) => {
                Err(Error::InvalidResponseTxid)
            }
            header => Ok((header, message)),
        }
    }
}
