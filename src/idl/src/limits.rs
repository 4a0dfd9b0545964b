//! The limits that bound the time, memory and stack that any IDL can take.

/// The bytes of a file and all its includes together.
pub const MAX_BYTES: usize = 8 << 20;
/// A file and all its includes.
pub const MAX_FILES: usize = 1000;
/// The nesting of types, typedefs, values, includes and inheritance.
pub const MAX_DEPTH: usize = 64;
/// The parts of one container type, with its typedefs written out.
pub const MAX_TYPE_PARTS: usize = 256;
/// The values in all constants and defaults, with the constants that they name written out.
pub const MAX_VALUES: usize = 1 << 20;
/// The work of one comparison, as the bytes of all the paths and names that it visits.
pub const MAX_COMPARED_BYTES: usize = 64 << 20;
