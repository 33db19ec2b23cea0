//! Java syntax trees to class summaries and IR.
