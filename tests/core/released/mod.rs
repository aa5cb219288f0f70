//! Every item that the crate has released, with its type. If this stops compiling, so do users'
//! programs. Add each new public item here, and never change or remove a line.
//!
//! Nothing here runs: the compiler does the checking. A generic function is pinned at one type.

#![allow(dead_code, clippy::type_complexity)]

/// The type has these traits, and can be shared between threads.
macro_rules! implements {
    ($type:ty: $($bounds:tt)+) => {{
        fn check<T: Send + Sync + $($bounds)+>() {}
        check::<$type>();
    }};
}

/// These fields can be read. The struct may gain others.
macro_rules! has_fields {
    ($type:ident { $($field:ident: $kind:ty),+ $(,)? }) => {
        $(let _: fn(&$type) -> &$kind = |value| &value.$field;)+
    };
}

/// Users can build the struct from just these fields, so it may gain no other.
macro_rules! is_made_of {
    ($type:ident { $($field:ident: $kind:ty),+ $(,)? }) => {
        let _ = |$($field: $kind),+| $type { $($field),+ };
    };
}

macro_rules! has_variants {
    ($type:ident: $($variant:ident),+) => {
        let _ = [$($type::$variant),+];
    };
}

mod failover;
mod logs;
mod prevote;
mod timers;
