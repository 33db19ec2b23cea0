//! The hosts on made-up frameworks.
