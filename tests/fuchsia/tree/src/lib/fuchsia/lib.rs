//! The attribute from `src/lib/fuchsia/macro/src/lib.rs`.

use proc_macro::TokenStream;

/// Keeps the `async fn main` for the compiler to read, inside a `main` that it accepts.
#[proc_macro_attribute]
pub fn main(_: TokenStream, function: TokenStream) -> TokenStream {
    let mut body = function;
    body.extend("let _ = main;".parse::<TokenStream>());
    let mut outer: TokenStream = "fn main()".parse().unwrap();
    outer.extend([proc_macro::Group::new(proc_macro::Delimiter::Brace, body)]);
    outer
}
