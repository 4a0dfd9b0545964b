//! The rules of the engine, on the fake platform.
