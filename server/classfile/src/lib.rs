//! Class files to class summaries and IR, with format checks and the verifier.
