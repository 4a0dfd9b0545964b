//! `CaseIterator`: the cases, in pages as large as a message.

use fidl_fuchsia_test as ftest;
use futures::TryStreamExt;

/// What a reply has left for cases after its header and the vector's own.
const PAGE_BYTES: usize = zx::sys::ZX_CHANNEL_MAX_MSG_BYTES as usize - 32;

/// A table with two envelopes, a string, and the string's padded bytes.
fn encoded_size(name: &str) -> usize {
    48 + name.len().next_multiple_of(8)
}

/// Each of `cases` is a name and whether it is enabled.
pub(crate) async fn serve(
    mut requests: ftest::CaseIteratorRequestStream,
    cases: impl Iterator<Item = (&str, bool)>,
) -> Result<(), fidl::Error> {
    let mut cases = cases.peekable();
    while let Some(ftest::CaseIteratorRequest::GetNext { responder }) = requests.try_next().await? {
        let mut page = Vec::new();
        let mut space = PAGE_BYTES;
        while let Some((name, enabled)) = cases.next_if(|(name, _)| encoded_size(name) <= space) {
            space -= encoded_size(name);
            let name = Some(name.to_owned());
            let enabled = Some(enabled);
            page.push(ftest::Case { name, enabled, ..Default::default() });
        }
        responder.send(&page)?;
    }
    Ok(())
}
